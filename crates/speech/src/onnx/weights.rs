use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use ndarray::{Array1, Array2, ArrayD, IxDyn};
use safetensors::{Dtype, SafeTensors, tensor::Metadata};
use sotto_protocol::{Context, Error, ErrorCode, Result};

/// A safetensors file, read one tensor at a time so that converting needs little memory.
pub(crate) struct Weights {
    file: File,
    index: Metadata,
    data_start: usize,
}

const ATTEMPT: &str = "The model's weights could not be read";

impl Weights {
    pub fn open(folder: &Path) -> Result<Self> {
        let file =
            File::open(folder.join("model.safetensors")).context(ErrorCode::Model, ATTEMPT)?;
        // SAFETY: the map is read only while the header is parsed, and nothing writes the file.
        let map = unsafe { memmap2::Mmap::map(&file) }.context(ErrorCode::Model, ATTEMPT)?;
        let (header, index) =
            SafeTensors::read_metadata(&map).context(ErrorCode::Model, ATTEMPT)?;
        Ok(Self { file, index, data_start: size_of::<u64>() + header })
    }

    pub fn has(&self, name: &str) -> bool {
        self.index.info(name).is_some()
    }

    pub fn tensor(&self, name: &str) -> Result<ArrayD<f32>> {
        let info = self.index.info(name).filter(|info| info.dtype == Dtype::F32);
        let missing = || Error::new(ErrorCode::Model, format!("{ATTEMPT}: {name} is missing."));
        let info = info.ok_or_else(missing)?;
        let mut values = vec![0.0_f32; info.shape.iter().product()];
        let mut file = &self.file;
        file.seek(SeekFrom::Start((self.data_start + info.data_offsets.0) as u64))
            .and_then(|_| file.read_exact(bytemuck::cast_slice_mut(&mut values)))
            .context(ErrorCode::Model, ATTEMPT)?;
        ArrayD::from_shape_vec(IxDyn(&info.shape), values).context(ErrorCode::Model, ATTEMPT)
    }

    /// A tensor with every axis after the first flattened, so a pointwise convolution is a matrix.
    pub fn matrix(&self, name: &str) -> Result<Array2<f32>> {
        let tensor = self.tensor(name)?;
        let (rows, all) = (tensor.shape()[0], tensor.len());
        tensor.into_shape_with_order((rows, all / rows)).context(ErrorCode::Model, ATTEMPT)
    }

    pub fn vector(&self, name: &str) -> Result<Array1<f32>> {
        Ok(self.tensor(name)?.into_flat())
    }
}
