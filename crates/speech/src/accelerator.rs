//! Hardware besides the processor that a build of ONNX Runtime may offer.

use ort::ep::{self, ExecutionProvider, ExecutionProviderDispatch};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Accelerator {
    Cuda,
    CoreMl,
    DirectMl,
}

impl Accelerator {
    pub const ALL: [Self; 3] = [Self::Cuda, Self::CoreMl, Self::DirectMl];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cuda => "CUDA",
            Self::CoreMl => "CoreML",
            Self::DirectMl => "DirectML",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|accelerator| accelerator.name().eq_ignore_ascii_case(name))
    }

    pub(crate) fn is_offered(self) -> bool {
        match self {
            Self::Cuda => ep::CUDA::is_available(),
            Self::CoreMl => ep::CoreML::is_available(),
            Self::DirectMl => ep::DirectML::is_available(),
        }
        .unwrap_or(false)
    }

    pub(crate) fn provider(self) -> ExecutionProviderDispatch {
        match self {
            Self::Cuda => ep::CUDA::default().build(),
            Self::CoreMl => ep::CoreML::default().build(),
            Self::DirectMl => ep::DirectML::default().build(),
        }
        .error_on_failure()
    }
}
