#![no_main]

// By path, so that the fuzzer need not build the whole core.
#[path = "../../crates/core/src/import/text/mod.rs"]
mod text;

libfuzzer_sys::fuzz_target!(|input: &str| {
    for turn in text::parse(input).unwrap_or_default() {
        assert!(!turn.text.is_empty());
        assert!(
            [turn.start, turn.end]
                .into_iter()
                .flatten()
                .all(|time| time.is_finite() && time >= 0.0)
        );
    }
});
