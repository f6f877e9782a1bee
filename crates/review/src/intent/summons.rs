//! What someone who calls on the moderator wants.

use std::sync::LazyLock;

use regex::Regex;
use sotto_protocol::*;

use super::{NUMBER, QUESTION, Scope, THIS_SECTION, plain};
use crate::words::{content_words, sentences};

// All but the first three are matched against text that `plain` has prepared.
patterns! {
    TYPED_SUMMONS = r"(?i)(?:^|[^\w@])@(?:sotto|h)\b[,:]?";
    SPOKEN_SUMMONS = r"(?i)^\W*(?:hey\W+)?sotto\b\W*";
    NOTE = r"(?is)^(?:note|annotate|comment)\b\s*(?<on>on\b)?\s*(?<rest>.*)$";
    ONE_NUMBERED = r"(?:\b(?:section|clause)|§)\s*\d+(?:\.\d+)*";
    // It must end the message, because "how long do we have to pay?" is about the document.
    ABOUT_SCOPE = concat!(
        r"(?:(?:^|\b(?:the|our|any|what's|what(?:'s| is) in|sections are in) )(?:scope|progress)(?: of (?:this|the) review)?",
        r"|\b(?:what(?:'s| is| sections? (?:is|are))?|sections?|time|minutes?|anything) (?:is |are |still |do we have )*(?:left|remaining|remains?)",
        r"|\bhow (?:much|long)(?: time| longer)? (?:do we(?: still)? have|have we(?: got)?|is left)(?: left)?",
        r"|\bwhere are we(?: at)?|^\W*time)",
        r"(?: (?:to (?:do|go|review|confirm|discuss|cover)|(?:in|for|with) (?:this|the) review|in scope|now|today|so far|please))*\W*$",
    );
    EXPLAIN = r"\b(?:explain|summari[sz]e)\b";
}

#[derive(Debug, PartialEq)]
pub(crate) enum Route {
    /// With none, the section is unknown or the text is empty.
    Annotate(Option<(SectionId, String)>),
    Scope,
    Document(String),
    Persona(String),
}

impl Scope<'_> {
    /// None unless the message calls on the moderator.
    pub fn summons(&self, message: &str, spoken: bool) -> Option<Route> {
        let call =
            TYPED_SUMMONS.find(message).or(SPOKEN_SUMMONS.find(message).filter(|_| spoken))?;
        let request =
            format!("{} {}", &message[..call.start()], message[call.end()..].trim_start())
                .trim()
                .to_owned();
        let lower = plain(&request);
        Some(match NOTE.captures(message[call.end()..].trim()) {
            Some(note) => {
                Route::Annotate(self.note(note["rest"].trim(), note.name("on").is_some()))
            }
            None if ABOUT_SCOPE.is_match(&lower) => Route::Scope,
            None if EXPLAIN.is_match(&lower)
                || sentences(&lower).any(|sentence| QUESTION.is_match(sentence.trim())) =>
            {
                Route::Document(request)
            }
            None => Route::Persona(request),
        })
    }

    fn note(&self, rest: &str, after_on: bool) -> Option<(SectionId, String)> {
        let words: Vec<_> = rest.split_inclusive([' ', ':']).collect();
        // The longest opening that is nothing but a section's name.
        let names_section = |count: &usize| {
            let opening = plain(words[..*count].concat().trim_end_matches([' ', ':', ',', '.']));
            let whole = |pattern: &Regex| {
                pattern.find(&opening).is_some_and(|found| found.as_str() == opening)
            };
            let is_label = || {
                self.resolve(&opening).is_some_and(|section| {
                    content_words(&ONE_NUMBERED.replace(&opening, ""))
                        .is_subset(&self.title_words(section))
                })
            };
            // Speech is transcribed with a comma or a full stop where a typist puts a colon.
            let at_a_pause = words[count - 1].trim_end().ends_with([',', '.']);
            whole(&ONE_NUMBERED)
                || whole(&THIS_SECTION)
                || (after_on && at_a_pause && is_label())
                || (words[count - 1].ends_with(':')
                    && (whole(&NUMBER)
                        || (after_on && (!ONE_NUMBERED.is_match(&opening) || is_label()))))
        };
        let first_colon =
            words.iter().position(|word| word.ends_with(':')).map_or(words.len(), |at| at + 1);
        let count = (1..=first_colon.min(8)).rev().find(names_section).unwrap_or(0);
        let (name, text) = (words[..count].concat(), words[count..].concat());
        let section = if count == 0 || THIS_SECTION.is_match(&plain(&name)) {
            Some(self.focus)
        } else {
            self.resolve(&plain(&name))
        };
        section.zip(
            Some(text.trim_start_matches([' ', ':']).trim().to_owned())
                .filter(|text| !text.is_empty()),
        )
    }
}

/// The section that a question asks about by its number, or as "this section".
pub fn section_asked_about(
    headings: &[Heading],
    focus: Option<SectionId>,
    question: &str,
) -> Option<SectionId> {
    let (sections, question): (Vec<_>, _) = ((0..headings.len()).collect(), plain(question));
    let whole_document = Scope { headings, sections: &sections, focus: focus.unwrap_or(0) };
    match whole_document.named(&question)[..] {
        [only] if ONE_NUMBERED.is_match(&question) => Some(only),
        _ => focus.filter(|_| THIS_SECTION.is_match(&question)),
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::scope;
    use super::*;

    #[test]
    fn a_summons_takes_the_first_route_that_fits() {
        let note = |section, text: &str| Some(Route::Annotate(Some((section, text.into()))));
        for (message, spoken, route) in [
            ("@Sotto note on section 2: net 60, not 30", false, note(1, "net 60, not 30")),
            ("@h annotate on payment terms: too short", false, note(1, "too short")),
            (
                "Hey Sotto, note section three point one we need an opt-out.",
                true,
                note(3, "we need an opt-out."),
            ),
            ("Sotto, note on payment terms, ask legal.", true, note(1, "ask legal.")),
            ("@sotto comment ask legal: today", false, note(0, "ask legal: today")),
            ("@sotto note on section 9: x", false, Some(Route::Annotate(None))),
            ("@sotto note on section 2, 30 days is short", false, note(1, "30 days is short")),
            ("@sotto note on section 2 call is at 10:30", false, note(1, "call is at 10:30")),
            (
                "@sotto what is the scope of the licence?",
                false,
                Some(Route::Document("what is the scope of the licence?".into())),
            ),
            ("@sotto note:", false, Some(Route::Annotate(None))),
            ("@sotto what is left?", false, Some(Route::Scope)),
            ("Sotto, how much time do we have?", true, Some(Route::Scope)),
            (
                "@sotto how much time does a customer get to pay?",
                false,
                Some(Route::Document("how much time does a customer get to pay?".into())),
            ),
            (
                "summarise section 2 @sotto",
                false,
                Some(Route::Document("summarise section 2".into())),
            ),
            (
                "@sotto I approve section 2",
                false,
                Some(Route::Persona("I approve section 2".into())),
            ),
            ("Sotto is slow", false, None),
            ("mail me@sotto.example or @harry", false, None),
        ] {
            assert_eq!(scope().summons(message, spoken), route, "{message}");
        }
    }

    #[test]
    fn a_question_about_the_documents_times_and_scope_is_not_answered_with_the_clock() {
        let route = |question| scope().summons(&format!("@sotto {question}"), false).unwrap();
        for question in [
            "how long do we have to pay an invoice?",
            "how much do we owe on termination?",
            "where are we liable?",
            "is the mobile app in scope?",
            "what is left of the deposit after a year?",
        ] {
            assert_eq!(route(question), Route::Document(question.into()));
        }
        for question in [
            "scope",
            "what's the scope of this review?",
            "how long do we have left?",
            "how much time is left?",
            "where are we now?",
            "which sections are left to review?",
        ] {
            assert_eq!(route(question), Route::Scope, "{question}");
        }
    }

    #[test]
    fn a_question_can_point_to_a_section_outside_the_scope_or_to_the_focus() {
        let asked = |question| section_asked_about(scope().headings, Some(2), question);
        assert_eq!(
            ["Summarise section four", "explain this section", "Who owns data?"].map(asked),
            [Some(6), Some(2), None]
        );
    }
}
