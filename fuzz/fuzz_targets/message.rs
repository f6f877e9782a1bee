#![no_main]
#![allow(dead_code)]

// By path, so that the fuzzer need not build the PDF readers.
#[path = "../../crates/review/src/intent/mod.rs"]
mod intent;
#[path = "../../crates/review/src/words.rs"]
mod words;

use sotto_protocol::Heading;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let headings = [("1", "Payment"), ("1.1", "Late fees")].map(|(number, title)| Heading {
        number: number.into(),
        title: title.into(),
        level: 1,
        page: 1,
    });
    let scope = intent::Scope { headings: &headings, sections: &[0, 1], focus: 0 };
    scope.summons(input, true);
    scope.effects(input);
    scope.anchored(
        input,
        &serde_json::json!({"intent": "approve", "sections": [input], "confidence": 1}),
    );
});
