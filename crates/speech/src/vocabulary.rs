//! Each token's text. Sotto only ever decodes, which needs none of a tokenizer's machinery.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use sotto_protocol::Result;

#[derive(Deserialize)]
struct TokenizerFile {
    model: Model,
}

#[derive(Deserialize)]
struct Model {
    vocab: HashMap<String, usize>,
}

/// The first `count` pieces of a `tokenizer.json`, by id.
pub(crate) fn pieces(folder: &Path, count: usize) -> Result<Vec<String>> {
    let file: TokenizerFile = crate::read_json(folder, "tokenizer.json")?;
    let mut pieces = vec![String::new(); count];
    for (piece, id) in file.model.vocab.into_iter().filter(|(_, id)| *id < count) {
        pieces[id] = piece;
    }
    Ok(pieces)
}

/// The bytes that a byte-level piece spells. A printable byte stands for itself, and the others
/// take the code points from U+0100 on, in order.
pub(crate) fn spelt_bytes(piece: &str) -> impl Iterator<Item = u8> {
    piece.chars().filter_map(|letter| {
        let mut unprintable = (0..=32).chain(127..=160).chain([173]);
        u8::try_from(letter).ok().or_else(|| unprintable.nth(letter as usize - 256))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn byte_level_pieces_spell_utf8() {
        assert_eq!(super::spelt_bytes("ĠcafÃ©ä½ł").collect::<Vec<_>>(), " café你".as_bytes());
    }
}
