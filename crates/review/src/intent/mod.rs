//! What a message means, from its words alone; and the check on what a model says it means.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use sotto_protocol::*;

use crate::words::{content_words, sentences};

macro_rules! patterns {
    ($($name:ident = $pattern:expr;)*) => {
        $(static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("a fixed pattern"));)*
    };
}

mod summons;
pub(crate) use summons::Route;
pub use summons::section_asked_about;

// These are matched against text that `plain` has prepared.
patterns! {
    NUMBERED = r"(?:\b(?:sections?|clauses?)|§+)\s*(\d+(?:\.\d+)*(?:\s*(?:,|,? and|&)\s*\d+(?:\.\d+)*)*)";
    NUMBER = r"\d+(?:\.\d+)*";
    AFTER_A_LIST = r"^\s*(?:$|[^\w\s]|(?:looks?|are|is|needs?|approved|agreed|both|too|as|lgtm|please)\b)";
    JOINT = r",|\band\b";
    FILLER = r"\b(?:the|this|sections?|clauses?|part|and|of|on|to|too|also|both|as (?:well|is|written|drafted))\b";
    CUE_WORDS = r"\b(?:object(?:s|ed|ing)? to|no objections?|approved?|agreed?|need(?:s|ed)? (?:some )?changes?)\b";
    CLAUSE_BREAK = r";|\bbut\b";
    QUESTION = r"^\W*(?:(?:and|so|ok|okay|well|now)\W+)*(?:wh(?:at|en|ere|ich|o|om|ose|y)|how|am|is|are|was|were|do|does|did|can|could|shall|should|will|would|may|might|must|has|have|had|(?:is|are|was|does|did|should|would|could|has|have)n't)\b(?:[^']|'s|'re|$)|[?？]\W*$|, (?:(?:is|does|do|are)(?:n't)? (?:it|that|you)\b|right\W*$)";
    HEDGE = r"\b(?:if|unless|once|until|yet|maybe|might|would|wouldn't|said|\w+'d)\b";
    CONDITION = r"\b(?:provid(?:ed|ing) \w+ \w+|subject to|[as][so] long as|assuming|on (?:the )?condition|conditional(?:ly)?|contingent|pending|when|whether)\b";
    EXCEPTION = r"\b(?:except|excluding|apart from|aside from|other than|(?:all|everything|anything) but)\b";
    REQUEST = r"\b(?:please|must|should|needs? to|let (?:me|us) know|tell (?:me|us)|make sure|check that)\b";
    NEGATOR = r"\b(?:not|never|cannot|nobody|no|none|neither|nor)\b|n't\b";
    NO_OBJECTIONS = r"\bno objections?\b";
    OBJECTION = r"\b(?:object(?:s|ed|ing)? to|disagree[sd]?|disagreeing|reject(?:s|ed|ing)?|need(?:s|ed)? (?:some )?changes?)\b";
    REFUSED_ASSENT = r"(?:\b(?:not|never|cannot)|n't)(?:\s+\S+){0,2}\s+(?:approv(?:e|es|ed|ing)|confirm(?:s|ed|ing)?|agree(?:s|d|ing)?|sign(?:s|ed|ing)? off|look(?:s|ed|ing)? good|lgtm)\b";
    ASSENT = r"\b(?:i|we)(?:'ve)?(?: (?:all|both|do|also|have|hereby|fully|totally|happily))* (?:approved?|confirm(?:ed)?|agreed?|sign(?:ed)? off)\b|(?:^|[,:\d]|\s-|\b(?:is|are|it's|that's|section|ok|okay|yes))\s*(?:approved|agreed)\s*(?:$|[^\w\s-]|sections?\b|clauses?\b|on\b|by me\b)|\b(?:looks? good|lgtm|no objections?)\b";
    MOVE = r"\b(?:next section|mov(?:e|es|ed|ing) on|go(?:es|ing)? to|back to)\b";
    ONWARD = r"\b(?:next section|mov(?:e|es|ed|ing) on)\b";
    THIS_SECTION = r"\bthis (?:section|clause)\b";
}

const UNITS: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] =
    ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];

/// In lower case, with straight apostrophes, numbers in digits, and full stops only at the end of
/// a sentence or within a number. A condition that follows a sentence is made part of it.
fn plain(text: &str) -> String {
    patterns! {
        WORD = r"[a-z]+";
        COMPOUND = r"\b([2-9])0_[ -]([1-9])_";
        DECIMAL = r"(\d) point (\d)";
        UNMARKED = r"\b(do|does|did|is|are|was|were|ca|wo|should|would|could|have|has)nt\b";
        AFTERTHOUGHT = r"[.!] ((?:but (?:only )?|only )(?:if|once|when)|(?:but )?(?:only )?(?:unless|provid(?:ed|ing)|subject to|[as][so] long as|assuming|on condition))\b";
        ABBREVIATION = r"\b(inc|ltd|llc|corp|co|mrs?|ms|dr|e\.g|i\.e|etc|vs)\.|\.{2,}|…";
    }
    let digits = |found: &regex::Captures| {
        let (unit, ten) = (
            UNITS.iter().position(|word| *word == &found[0]),
            TENS.iter().position(|word| *word == &found[0]),
        );
        unit.or(ten.map(|ten| 10 * ten + 20))
            .map_or(found[0].to_owned(), |number| format!("{number}_"))
    };
    let lower = text
        .to_lowercase()
        .replace('’', "'")
        .replace('_', " ")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let lower =
        UNMARKED.replace_all(&ABBREVIATION.replace_all(&lower, "$1 "), "${1}n't").into_owned();
    let lower = AFTERTHOUGHT.replace_all(&lower, ", $1");
    let joined = COMPOUND.replace_all(&WORD.replace_all(&lower, digits), "$1$2").replace('_', "");
    DECIMAL.replace_all(&DECIMAL.replace_all(&joined, "$1.$2"), "$1.$2").into()
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    Vote(SectionId, Vote),
    /// With none, to the next section.
    Move(Option<SectionId>),
}

/// The sections that can be talked about, and the one that is.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub headings: &'a [Heading],
    pub sections: &'a [SectionId],
    pub focus: SectionId,
}

fn never_approves(sentence: &str, clause: &str) -> bool {
    QUESTION.is_match(sentence)
        || HEDGE.is_match(sentence)
        || CONDITION.is_match(sentence)
        || EXCEPTION.is_match(clause)
        || REQUEST.is_match(clause)
        || NEGATOR.is_match(&NO_OBJECTIONS.replace_all(clause, ""))
}

/// The section numbers in a text. In "section 3, one small typo", the one is no such number.
fn numbers(text: &str) -> Vec<&str> {
    let of_list = |list: regex::Match| {
        let mut numbers: Vec<_> =
            NUMBER.find_iter(&text[list.range()]).map(|number| number.as_str()).collect();
        let plural = text[..list.start()].trim_end().ends_with('s');
        if numbers.len() > 1 && !plural && !AFTER_A_LIST.is_match(&text[list.end()..]) {
            numbers.pop();
        }
        numbers
    };
    NUMBERED.captures_iter(text).filter_map(|found| found.get(1)).flat_map(of_list).collect()
}

/// Without the cues, or "I object" would name a section called "Objectives".
fn topic_words(text: &str) -> BTreeSet<String> {
    content_words(&CUE_WORDS.replace_all(text, ""))
}

impl Scope<'_> {
    fn title_words(&self, section: SectionId) -> BTreeSet<String> {
        content_words(&plain(&self.headings[section].title))
    }

    /// The scoped sections that a text names. Titles count only where it gives no number.
    pub fn named(&self, text: &str) -> Vec<SectionId> {
        let text = plain(text);
        let (numbers, said, sections) =
            (numbers(&text), topic_words(&text), self.sections.iter().copied());
        if !numbers.is_empty() {
            let numbered: Vec<_> = sections
                .filter(|section| numbers.contains(&self.headings[*section].number.as_str()))
                .collect();
            // A schedule may count from 1 again. Then the title decides, or else the focus.
            let claim = |section: SectionId| {
                (self.title_words(section).is_subset(&said), section == self.focus)
            };
            let beats = |own: SectionId, other: SectionId| {
                own == other
                    || self.headings[own].number != self.headings[other].number
                    || claim(own) > claim(other)
            };
            return numbered
                .iter()
                .copied()
                .filter(|own| numbered.iter().all(|other| beats(*own, *other)))
                .collect();
        }
        let titled: Vec<_> = sections
            .map(|section| (section, self.title_words(section)))
            .filter(|(_, words)| !words.is_empty() && words.is_subset(&said))
            .collect();
        // "Usage data" names that section, and not also the one called "Data".
        titled
            .iter()
            .filter(|(_, words)| {
                !titled
                    .iter()
                    .any(|(_, longer)| longer.len() > words.len() && words.is_subset(longer))
            })
            .map(|(section, _)| *section)
            .collect()
    }

    /// A section as a model gives it: by number, by label or by title.
    pub fn resolve(&self, claim: &str) -> Option<SectionId> {
        let by_number = NUMBER
            .find(claim)
            .filter(|number| claim[..number.start()].len() < 10)
            .map(|number| self.named(&format!("section {}", number.as_str())));
        Some(by_number.unwrap_or_else(|| self.named(claim)))
            .filter(|found| found.len() == 1)
            .map(|found| found[0])
    }

    /// For each word of a text that is no mere filler, whether it is part of a section's name.
    fn name_words(&self, text: &str) -> Vec<bool> {
        let titles: BTreeSet<_> =
            self.named(text).into_iter().flat_map(|section| self.title_words(section)).collect();
        let words = FILLER.split(text).flat_map(str::split_whitespace);
        words
            .filter(|word| word.contains(char::is_alphanumeric))
            .map(|word| {
                let own = content_words(word);
                NUMBER.is_match(word) || (!own.is_empty() && own.is_subset(&titles))
            })
            .collect()
    }

    /// A clause in parts, wherever a comma or "and" leads from one cue to another, or between a
    /// cue's section and a remark on another one.
    fn by_cue<'a>(&self, clause: &'a str) -> Vec<&'a str> {
        let has_cue = |part: &str| {
            [&OBJECTION, &ASSENT, &REFUSED_ASSENT, &MOVE].iter().any(|cue| cue.is_match(part))
        };
        let names_one = |part: &str| !self.named(part).is_empty() || THIS_SECTION.is_match(part);
        let stand_apart = |left: &str, right: &str| match (has_cue(left), has_cue(right)) {
            (true, true) => true,
            (false, false) => false,
            _ if !names_one(left) || !names_one(right) => false,
            (true, false) => self.name_words(right).contains(&false),
            (false, true) => self.name_words(left).last() == Some(&false),
        };
        let joints: Vec<_> = JOINT
            .find_iter(clause)
            .filter(|joint| {
                NUMBERED.find_iter(clause).all(|list| !list.range().contains(&joint.start()))
            })
            .collect();
        let (mut parts, mut start) = (Vec::new(), 0);
        for (index, joint) in joints.iter().enumerate() {
            let next_ends = joints.get(index + 1).map_or(clause.len(), |next| next.start());
            if stand_apart(&clause[start..joint.start()], &clause[joint.end()..next_ends]) {
                parts.push(&clause[std::mem::replace(&mut start, joint.end())..joint.start()]);
            }
        }
        parts.push(&clause[start..]);
        parts
    }

    /// The lexical stage.
    pub fn effects(&self, message: &str) -> Vec<Effect> {
        let (message, mut effects) = (plain(message), Vec::new());
        for sentence in sentences(&message)
            .map(str::trim)
            .filter(|sentence| !QUESTION.is_match(sentence) && !HEDGE.is_match(sentence))
        {
            for (whole, clause) in CLAUSE_BREAK.split(sentence).flat_map(|whole| {
                self.by_cue(whole).into_iter().map(move |part| (whole, part.trim()))
            }) {
                let mut named = self.named(clause);
                let target = named.first().copied().filter(|_| named.len() == 1);
                named.extend(
                    THIS_SECTION
                        .is_match(clause)
                        .then_some(self.focus)
                        .filter(|focus| !named.contains(focus)),
                );
                let objects = OBJECTION.find(clause).is_some_and(|cue| {
                    !NEGATOR.is_match(clause[..cue.start()].rsplit(',').next().unwrap_or_default())
                }) || REFUSED_ASSENT.is_match(clause);
                if objects || (ASSENT.is_match(clause) && !never_approves(sentence, whole)) {
                    effects.extend(named.iter().map(|section| {
                        Effect::Vote(*section, if objects { Vote::Object } else { Vote::Approve })
                    }));
                } else if MOVE.is_match(clause)
                    && !NEGATOR.is_match(clause)
                    && (target.is_some() || (ONWARD.is_match(clause) && !NUMBERED.is_match(clause)))
                {
                    effects.push(Effect::Move(target));
                }
            }
        }
        effects
    }

    /// What stands of a model's reading: its sections that the message itself points to, and the
    /// effects on those.
    pub fn anchored(
        &self,
        message: &str,
        reading: &serde_json::Value,
    ) -> (Vec<SectionId>, Vec<Effect>) {
        let (message, claims) = (
            plain(message),
            reading["sections"].as_array().filter(|_| reading["confidence"].as_f64() >= Some(0.7)),
        );
        let said = topic_words(&message);
        let is_anchored = |section: &SectionId| {
            let is_unique = |word: &String| {
                self.sections
                    .iter()
                    .all(|other| other == section || !self.title_words(*other).contains(word))
            };
            NUMBER
                .find_iter(&message)
                .any(|number| number.as_str() == self.headings[*section].number)
                || self.title_words(*section).intersection(&said).any(is_unique)
        };
        let claimed = claims.into_iter().flatten().filter_map(|claim| {
            self.resolve(&claim.as_str().map_or_else(|| claim.to_string(), str::to_owned))
        });
        let sections: Vec<_> =
            claimed.filter(is_anchored).collect::<BTreeSet<_>>().into_iter().collect();
        let any =
            |test: fn(&str) -> bool| sentences(&message).any(|sentence| test(sentence.trim()));
        let effect = |section: &SectionId| match reading["intent"].as_str()? {
            "approve" if !any(|sentence| never_approves(sentence, sentence)) => {
                Some(Effect::Vote(*section, Vote::Approve))
            }
            "object"
                if !any(|sentence| QUESTION.is_match(sentence) || HEDGE.is_match(sentence)) =>
            {
                Some(Effect::Vote(*section, Vote::Object))
            }
            "move" if sections.len() == 1 => Some(Effect::Move(Some(*section))),
            _ => None,
        };
        let effects = sections.iter().filter_map(effect).collect();
        (sections, effects)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::Effect::*;
    use super::*;

    static HEADINGS: LazyLock<Vec<Heading>> = LazyLock::new(|| {
        let titles = [
            ("1", "Definitions"),
            ("2", "Payment Terms"),
            ("3", "Data"),
            ("3.1", "Usage Data"),
            ("13", "Notice Terms"),
            ("21", "Trials"),
            ("4", "Out of scope"),
            ("5", "Objectives"),
            ("21", "Fees"),
        ];
        titles
            .map(|(number, title)| Heading {
                number: number.into(),
                title: title.into(),
                level: 1,
                page: 1,
            })
            .into()
    });
    const YES: fn(SectionId) -> Effect =
        |section| Effect::Vote(section, sotto_protocol::Vote::Approve);
    const NO: fn(SectionId) -> Effect =
        |section| Effect::Vote(section, sotto_protocol::Vote::Object);

    pub(super) fn scope() -> Scope<'static> {
        Scope { headings: &HEADINGS, sections: &[0, 1, 2, 3, 4, 5, 7], focus: 0 }
    }

    #[test]
    fn the_words_alone_give_votes_and_moves() {
        for (message, effects) in [
            ("Section three looks good", vec![YES(2)]),
            ("I don’t approve section 3", vec![NO(2)]),
            ("is section 3 approved", vec![]),
            ("Section 3 approved?", vec![]),
            ("Please confirm section 3", vec![]),
            ("I approve section 3, but only if legal agrees", vec![]),
            ("I approve section 2 but not section 3", vec![YES(1)]),
            ("We sign off on sections 2, 3.1 and twenty-one.", vec![YES(1), YES(3), YES(5)]),
            ("Clause three point one is approved; I object to § 13.", vec![YES(3), NO(4)]),
            ("No objections to the usage data part.", vec![YES(3)]),
            ("This section needs changes", vec![NO(0)]),
            ("I don't disagree with section 2", vec![]),
            ("Legal approved section 2", vec![]),
            ("Nobody thinks section 2 looks good", vec![]),
            ("Section 2 looks good, let's go to section 3", vec![YES(1), Move(Some(2))]),
            ("Section 2 looks good and sections 1 and 3 need changes", vec![YES(1), NO(0), NO(2)]),
            ("I approve section 3, one small typo though", vec![YES(2)]),
            ("Section 2 and 3 look good", vec![YES(1), YES(2)]),
            ("If Acme Inc. signs, I approve section 3", vec![]),
            ("I approve section 3... if legal agrees", vec![]),
            ("No, I object to the payment terms", vec![NO(1)]),
            ("Section 3 doesnt look good", vec![NO(2)]),
            ("Neither section 2 nor section 3 looks good", vec![]),
            ("Section 3 covers pre-approved vendors", vec![]),
            ("Approved vendors are listed in section 3", vec![]),
            ("Everything looks good except section 3", vec![]),
            ("Apart from section 3, it all looks good", vec![]),
            ("Section 2 looks good, section 3 is a problem", vec![YES(1)]),
            ("Section 3 is a problem too, section 2 looks good", vec![YES(1)]),
            ("I object to section 2 and section 3 is fine", vec![NO(1)]),
            ("I approve section 2, now section 3", vec![YES(1)]),
            ("I approve the trials and the payment terms as well", vec![YES(1), YES(5)]),
            ("I approve section 2 and section 3 as written", vec![YES(1), YES(2)]),
            ("I think section 2 and section 3 look good", vec![YES(1), YES(2)]),
            ("I approve section 3 subject to legal review", vec![]),
            ("Section 3 looks good as long as legal signs", vec![]),
            ("I approve section 3. But only if legal agrees.", vec![]),
            ("I approve section 3. If nobody minds, I will leave.", vec![YES(2)]),
            ("Let me know whether section 3 looks good", vec![]),
            ("Make sure section 3 is approved.", vec![]),
            ("section 3 looks good, is that right", vec![]),
            ("LGTM", vec![]),
            ("Section 4 about data looks good", vec![]),
            ("Let's move on.", vec![Move(None)]),
            ("Back to the payment terms", vec![Move(Some(1))]),
            ("I have to go to lunch", vec![]),
        ] {
            assert_eq!(scope().effects(message), effects, "{message}");
        }
    }

    #[test]
    fn a_number_that_two_sections_have_needs_the_title_or_the_focus() {
        let named =
            |text, focus| Scope { headings: &HEADINGS, sections: &[0, 5, 8], focus }.named(text);
        assert_eq!(
            [named("section 21", 0), named("section 21", 5), named("section 21 on fees", 5)],
            [vec![], vec![5], vec![8]]
        );
    }

    #[test]
    fn a_models_claim_stands_only_where_the_message_points_to_that_section() {
        let reading = |message, section: &str, confidence| {
            scope()
                .anchored(
                    message,
                    &json!({"intent": "approve", "sections": [section], "confidence": confidence}),
                )
                .1
        };
        assert_eq!(reading("Happy with the payment bit", "2", 0.7), [YES(1)]);
        assert_eq!(reading("Thumbs up for thirteen", "Notice Terms", 0.9), [YES(4)]);
        for (message, section, confidence) in [
            ("Happy with the payment bit", "2", 0.69),
            ("Happy with the terms", "2", 0.9),
            ("Happy with 3.1", "3", 0.9),
            ("Happy with 4", "4", 0.9),
            ("Happy with everything but section 3", "3", 0.9),
        ] {
            assert_eq!(reading(message, section, confidence), [], "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_question_hedge_or_negation_never_approves_at_either_stage(
            assent in "(I approve|we agree to|I confirm|LGTM|no objections to|we sign off|approved:) (section (2|three)|this section|the payment terms)",
            spoiler in "if|unless|once|until|yet|maybe|might|would|said|not|never|cannot|nobody|no way|don't|please|must|should|need to|subject to|assuming|except|make sure",
            place in 0..8_usize,
            form in 0..4,
        ) {
            let mut words: Vec<_> = assent.split(' ').collect();
            match form {
                0 => words.push("?"),
                1 => words.insert(0, ["Do", "Can", "Why", "Should"][place % 4]),
                _ => words.insert(place.min(words.len()), &spoiler),
            }
            let message = words.join(" ");
            let by_model = scope().anchored(&message, &json!({"intent": "approve", "sections": ["2", "3"], "confidence": 1})).1;
            let approves = |effect: &Effect| matches!(effect, Effect::Vote(_, sotto_protocol::Vote::Approve));
            prop_assert!(!scope().effects(&message).iter().chain(&by_model).any(approves), "{message}");
        }
    }
}
