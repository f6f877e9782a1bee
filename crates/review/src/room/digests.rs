//! When a section is due a summary, and the ledger a pass.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sotto_protocol::*;

use super::{Room, Task};
use crate::ledger::{self, Extract};
use crate::words::{at_most, sentences};

const BUFFER: usize = 12;
const SUMMARY_EVERY_MS: u64 = 8000;
const REFRESH_EVERY_MS: u64 = 10_000;
/// Messages that the last pass read are read again, so that a reply keeps its question.
const RUN_UP: usize = 8;

#[derive(Debug, Default, Serialize, Deserialize)]
struct Talk {
    messages: Vec<usize>,
    fresh: usize,
    /// It has changed state or lost the focus.
    stirred: bool,
    summarised_at: Option<u64>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Digests {
    talk: BTreeMap<SectionId, Talk>,
    pub unread: usize,
    pub wanted: bool,
    read_until: usize,
    #[serde(skip)]
    summarising: bool,
    /// Where the pass under way ends. A refresh meanwhile makes that zero.
    #[serde(skip)]
    extracting: Option<usize>,
    #[serde(skip)]
    refreshed_at: BTreeMap<ParticipantId, u64>,
}

impl Digests {
    pub fn has_talk(&self, section: SectionId) -> bool {
        self.talk.contains_key(&section)
    }

    pub fn file(&mut self, message: usize, section: SectionId) {
        let talk = self.talk.entry(section).or_default();
        if let Err(place) = talk.messages.binary_search(&message) {
            talk.messages.insert(place, message);
            talk.messages.drain(..talk.messages.len().saturating_sub(BUFFER));
            talk.fresh += 1;
        }
    }

    pub fn stir(&mut self, section: SectionId) {
        self.talk.entry(section).and_modify(|talk| talk.stirred = talk.fresh > 0);
    }
}

impl Room {
    pub(super) fn digest(&mut self) {
        // The room's clock stands still once it is over, so nothing can wait for it then.
        let (now, over, state) =
            (self.elapsed_ms, self.view.state == RoomState::Ended, &mut self.digests);
        let is_due = |talk: &Talk| {
            talk.fresh >= if talk.stirred || over { 1 } else { 3 }
                && (over || talk.summarised_at.is_none_or(|then| now >= then + SUMMARY_EVERY_MS))
        };
        if !state.summarising
            && let Some((section, talk)) = state
                .talk
                .iter_mut()
                .filter(|(_, talk)| is_due(talk))
                .min_by_key(|(_, talk)| talk.summarised_at)
        {
            (talk.fresh, talk.stirred, talk.summarised_at, state.summarising) =
                (0, false, Some(now), true);
            self.tasks.push(Task::Summarise { section: *section, messages: talk.messages.clone() });
        }
        if state.extracting.is_none() && (state.wanted || state.unread >= 4) {
            (state.wanted, state.unread) = (false, 0);
            let messages = state.read_until.saturating_sub(RUN_UP)..self.view.messages.len();
            if self.view.messages[messages.clone()].iter().any(RoomMessage::is_human) {
                state.extracting = Some(messages.end);
                self.tasks.push(Task::Extract { messages });
            }
        }
    }

    /// Has the whole talk read again.
    pub(super) fn refresh(&mut self, from: ParticipantId) -> Result<()> {
        let (now, state) = (self.now.monotonic_ms, &mut self.digests);
        if from != HOST
            && state.refreshed_at.get(&from).is_some_and(|then| now < then + REFRESH_EVERY_MS)
        {
            return Err(Error::new(
                ErrorCode::Busy,
                "The ledger can be refreshed once in ten seconds.",
            ));
        }
        state.refreshed_at.insert(from, now);
        (state.wanted, state.read_until, state.extracting) =
            (true, 0, state.extracting.and(Some(0)));
        self.digest();
        Ok(())
    }

    pub fn summarised(&mut self, id: SectionId, summary: Option<String>) {
        self.digests.summarising = false;
        let (before, short) = (
            self.section(id),
            summary.map(|text| at_most(&sentences(&text).take(2).collect::<String>(), 80)),
        );
        let section = ReviewedSection {
            stale: short.is_none(),
            summary: short.unwrap_or(before.summary.clone()),
            ..before.clone()
        };
        if section != before {
            self.emit(RoomEvent::Section { section });
        }
    }

    /// One extract for each window of the talk; none if the model failed.
    pub fn extracted(&mut self, extracts: Option<Vec<Extract>>) {
        let (mut ledger, until) = (
            Ledger { stale: extracts.is_none(), ..self.view.ledger.clone() },
            self.digests.extracting.take(),
        );
        for Extract { summary, cards } in extracts.into_iter().flatten() {
            self.digests.read_until = until.unwrap_or(0);
            ledger.summary = if summary.is_empty() { ledger.summary } else { summary };
            ledger::merge(&mut ledger.cards, cards);
        }
        if ledger != self.view.ledger {
            self.emit(RoomEvent::Ledger { ledger });
        }
    }
}
