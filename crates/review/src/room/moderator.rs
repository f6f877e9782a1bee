//! When the moderator speaks, and what it says without a model.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use sotto_protocol::*;

use super::{Room, Task};
use crate::words::{all_words, at_most, jaccard};

/// In per cent of the time box.
const MARKS: [u64; 3] = [50, 75, 90];
const FIRST_IDLE_MS: u64 = 25_000;
const MOST_IDLE_NUDGES: u32 = 3;
const BREATH_MS: u64 = 8000;
const OVERDUE_MS: u64 = 20_000;
const MOST_WAITING_SUMMONS: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub enum Cue {
    Kickoff,
    Time(u64),
    Idle,
    Progress(Vec<SectionId>),
    /// A question about the document.
    Answer {
        message: usize,
        question: String,
    },
    Reply {
        request: String,
    },
}

#[derive(Debug, Default)]
pub struct Spoken {
    pub generated: Option<String>,
    /// Said in its place, in preference to the room's own fixed text.
    pub fallback: Option<String>,
    pub citations: Vec<Excerpt>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Moderator {
    mark_posted: u64,
    idle_nudges: u32,
    quiet_since: u64,
    last_spoke: u64,
    confirmed: Vec<SectionId>,
    #[serde(skip)]
    summons: VecDeque<(ParticipantId, Cue)>,
    #[serde(skip)]
    generating: Option<Cue>,
}

impl Room {
    /// Someone is talking or has written.
    pub fn stir(&mut self) {
        (self.moderator.idle_nudges, self.moderator.quiet_since) = (0, self.elapsed_ms);
    }

    pub(super) fn check_summons(&self, from: ParticipantId) -> Result<()> {
        let waiting = self.moderator.summons.iter().filter(|(asker, _)| *asker == from).count();
        (waiting < MOST_WAITING_SUMMONS).then_some(()).ok_or_else(|| {
            Error::new(ErrorCode::Busy, "Three of your questions are still waiting for an answer.")
        })
    }

    pub(super) fn summon(&mut self, from: ParticipantId, cue: Cue) {
        self.moderator.summons.push_back((from, cue));
        self.moderate();
    }

    pub(super) fn note_progress(&mut self, section: SectionId) {
        self.moderator.confirmed.retain(|known| *known != section);
        self.moderator.confirmed.push(section);
    }

    pub(super) fn moderate(&mut self) {
        let (now, live) = (self.elapsed_ms, self.view.state == RoomState::Live);
        let due: Vec<_> = MARKS
            .into_iter()
            .filter(|mark| {
                live && *mark > self.moderator.mark_posted && 100 * now >= mark * self.box_ms
            })
            .collect();
        let mut mark = due.last().copied();
        if let Some(mark) = mark.take_if(|_| now >= due[0] * self.box_ms / 100 + OVERDUE_MS) {
            self.moderator.mark_posted = mark;
            self.announce(self.standing(), Vec::new());
        }
        self.moderator.confirmed.retain(|id| {
            self.view
                .sections
                .iter()
                .any(|section| section.id == *id && section.state == SectionState::Confirmed)
        });
        let state = &mut self.moderator;
        let (busy, rested) = (state.generating.is_some(), now >= state.last_spoke + BREATH_MS);
        let silent = live
            && state.idle_nudges < MOST_IDLE_NUDGES
            && now >= state.quiet_since + (FIRST_IDLE_MS << state.idle_nudges);
        let idle = silent && (busy || rested);
        if idle {
            (state.idle_nudges, state.quiet_since) = (state.idle_nudges + 1, now);
        }
        let next = match mark {
            _ if busy => None,
            _ if !state.summons.is_empty() => state.summons.pop_front().map(|(_, cue)| cue),
            Some(mark) => rested.then_some(Cue::Time(mark)),
            None if !state.confirmed.is_empty() => {
                Some(Cue::Progress(std::mem::take(&mut state.confirmed)))
            }
            None => idle.then_some(Cue::Idle),
        };
        next.into_iter().for_each(|cue| self.speak(cue));
    }

    pub(super) fn speak(&mut self, cue: Cue) {
        (self.moderator.last_spoke, self.moderator.generating) =
            (self.elapsed_ms, Some(cue.clone()));
        self.tasks.push(Task::Speak(cue));
    }

    pub fn spoke(&mut self, Spoken { generated, fallback, citations }: Spoken) {
        let Some(cue) = self.moderator.generating.take() else { return };
        let is_parroted = |line: &String| {
            self.view
                .messages
                .iter()
                .rev()
                .take(6)
                .any(|earlier| jaccard(&all_words(line), &all_words(&earlier.text)) >= 0.8)
        };
        let line = match (&cue, generated) {
            (Cue::Time(mark), _) if *mark <= self.moderator.mark_posted => None,
            (Cue::Idle, Some(line)) if is_parroted(&line) => None,
            (Cue::Idle, _) if self.moderator.idle_nudges == 0 => None,
            (_, Some(line)) if !is_parroted(&line) && !line.trim().is_empty() => Some(line),
            _ => Some(fallback.unwrap_or_else(|| self.fixed_text(&cue))),
        };
        if let Cue::Time(mark) = cue {
            self.moderator.mark_posted = self.moderator.mark_posted.max(mark);
        }
        if let Some(line) = line {
            self.announce(
                at_most(&line, if matches!(cue, Cue::Answer { .. }) { 150 } else { 60 }),
                citations,
            );
        }
        self.moderate();
    }

    pub(super) fn announce(&mut self, text: String, citations: Vec<Excerpt>) {
        self.moderator.last_spoke = self.elapsed_ms;
        self.post(RoomMessage { citations, ..self.message(Utterer::Moderator, None, text) });
    }

    pub(super) fn say_farewell(&mut self, reason: EndReason) {
        self.moderator = Moderator::default();
        let (all, open) = (self.view.sections.len(), self.view.unconfirmed().len());
        let opening = match reason {
            EndReason::Timeout => "Time is up.",
            EndReason::Stopped => "The review has ended.",
            EndReason::Complete => "The whole scope is confirmed.",
        };
        self.announce(
            format!(
                "{opening} Confirmed: {} of {}. The score is {}.",
                all - open,
                counted(all, "section"),
                self.view.score().total()
            ),
            Vec::new(),
        );
    }

    /// The first few of some sections, by name.
    fn list(&self, sections: &[SectionId]) -> String {
        let named: Vec<_> =
            sections.iter().take(4).map(|section| at_most(&self.view.label(*section), 7)).collect();
        named.join(", ")
            + &if sections.len() > 4 {
                format!(" and {} more", sections.len() - 4)
            } else {
                String::new()
            }
    }

    /// The time and the sections that are left.
    pub fn standing(&self) -> String {
        let time = match self.box_ms.saturating_sub(self.elapsed_ms).div_ceil(1000) as usize {
            seconds @ ..90 => counted(seconds, "second"),
            seconds => counted((seconds + 30) / 60, "minute"),
        };
        match self.view.unconfirmed() {
            open if open.is_empty() => format!("{time} left, and every section is confirmed."),
            open => format!(
                "{time} left, and {} to confirm: {}.",
                counted(open.len(), "section"),
                self.list(&open)
            ),
        }
    }

    pub fn fixed_text(&self, cue: &Cue) -> String {
        let focus = self.list(&[self.view.focus]);
        match cue {
            Cue::Kickoff => format!(
                "We have {} for {}: {}. We begin with {focus}.",
                counted(self.box_ms as usize / 60_000, "minute"),
                counted(self.view.sections.len(), "section"),
                self.list(&self.view.scope())
            ),
            Cue::Time(_) => self.standing(),
            Cue::Idle => format!("We are on {focus}. Does anyone approve it, or object?"),
            Cue::Progress(done) if self.view.unconfirmed().is_empty() => format!(
                "Confirmed: {}. That is the whole scope, so the review ends in 30 seconds unless someone objects.",
                self.list(done)
            ),
            Cue::Progress(done) => format!("Confirmed: {}. Next is {focus}.", self.list(done)),
            Cue::Answer { .. } | Cue::Reply { .. } => {
                "I can answer questions about the document, take a note, or say what is left."
                    .into()
            }
        }
    }
}
