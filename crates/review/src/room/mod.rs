//! A review's room. Its view changes only through the events that guests are sent, so that their
//! copies cannot differ from it.

mod digests;
mod messages;
mod moderator;
mod people;
#[cfg(test)]
mod tests;
mod votes;

use std::collections::BTreeMap;

pub use messages::Voice;
pub use moderator::{Cue, Spoken};
use serde::{Deserialize, Serialize};
use sotto_protocol::*;

use crate::document::Source;
use crate::intent::Scope;
use crate::ledger;

const COMPLETE_AFTER_MS: u64 = 30_000;

#[derive(Debug, Clone, Copy, Default)]
pub struct Now {
    /// For all scheduling.
    pub monotonic_ms: u64,
    /// Only for the times shown on messages.
    pub epoch_ms: Timestamp,
}

/// Work for a model. Each must be answered, also when it fails, before another of its kind is set.
#[derive(Debug, Clone, PartialEq)]
pub enum Task {
    /// Answered with [`Room::interpreted`].
    Interpret { message: usize },
    /// Answered with [`Room::spoke`].
    Speak(Cue),
    /// Answered with [`Room::summarised`].
    Summarise { section: SectionId, messages: Vec<usize> },
    /// Answered with [`Room::extracted`].
    Extract { messages: std::ops::Range<usize> },
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Room {
    view: RoomView,
    pub template: Template,
    /// A call is recorded beside it.
    pub listens: bool,
    /// Where it was last shared. A browser keeps a guest's key for one port only.
    pub port: u16,
    box_ms: u64,
    /// How long it has been live. Every delay in the room counts in this.
    elapsed_ms: u64,
    confirmed_since: Option<u64>,
    /// The message that each vote and the latest move came from, which older ones cannot override.
    cast: BTreeMap<SectionId, BTreeMap<ParticipantId, usize>>,
    moved: usize,
    roll: people::Roll,
    moderator: moderator::Moderator,
    digests: digests::Digests,
    #[serde(skip)]
    interpreting: bool,
    #[serde(skip)]
    now: Now,
    #[serde(skip)]
    frames: Vec<RoomFrame>,
    #[serde(skip)]
    tasks: Vec<Task>,
}

impl Room {
    pub fn new(source: &Source, host: &str) -> Self {
        let view = RoomView {
            document: source.name.clone(),
            pages: source.pages(),
            pages_without_text: source.pages_without_text(),
            headings: source.headings.clone(),
            participants: vec![people::newcomer(HOST, host, Attendance::Host)],
            ..RoomView::default()
        };
        Self { view, ..Self::default() }
    }

    /// Everything but the headings and the messages, which are stored apart and only once.
    pub fn saved(&mut self) -> String {
        let apart =
            (std::mem::take(&mut self.view.headings), std::mem::take(&mut self.view.messages));
        let json = serde_json::to_string(self).expect("a room is plain data");
        (self.view.headings, self.view.messages) = apart;
        json
    }

    /// A room that was live comes back paused, and its guests as absent.
    pub fn restore(saved: &str, source: &Source, messages: Vec<RoomMessage>) -> Result<Self> {
        let mut room: Self = serde_json::from_str(saved)
            .context(ErrorCode::Storage, "The review could not be read")?;
        (room.view.headings, room.view.messages) = (source.headings.clone(), messages);
        room.view
            .participants
            .iter_mut()
            .for_each(|person| person.present &= person.attendance != Attendance::Guest);
        if room.view.state == RoomState::Live {
            room.view.state = RoomState::Paused;
        }
        Ok(room)
    }

    pub fn view(&self) -> &RoomView {
        &self.view
    }

    /// What has happened since they were last taken.
    pub fn frames(&mut self) -> &mut Vec<RoomFrame> {
        &mut self.frames
    }

    pub fn take_tasks(&mut self) -> Vec<Task> {
        std::mem::take(&mut self.tasks)
    }

    /// Must come before anything else that is done to the room.
    pub fn set_time(&mut self, now: Now) {
        if self.view.state == RoomState::Live {
            self.elapsed_ms += now.monotonic_ms.saturating_sub(self.now.monotonic_ms);
        }
        self.now = now;
    }

    pub fn tick(&mut self) {
        if self.view.state == RoomState::Live {
            self.publish_timer(RoomState::Live);
            if self.elapsed_ms >= self.box_ms {
                self.end(EndReason::Timeout);
            } else if self
                .confirmed_since
                .is_some_and(|since| self.elapsed_ms >= since + COMPLETE_AFTER_MS)
            {
                self.end(EndReason::Complete);
            }
        }
        self.moderate();
        self.digest();
    }

    /// Fails as starting with this set-up would, without starting.
    pub fn check_start(&self, ReviewSetup { scope, minutes, .. }: &ReviewSetup) -> Result<()> {
        match () {
            () if self.view.state != RoomState::Setup => {
                Err(Error::invalid("This review has begun, and its set-up is fixed."))
            }
            () if scope.is_empty()
                || scope.iter().any(|section| *section >= self.view.headings.len()) =>
            {
                Err(Error::invalid("Choose at least one section of the document."))
            }
            () if !(1..=240).contains(minutes) => {
                Err(Error::invalid("A review takes between 1 and 240 minutes."))
            }
            () => Ok(()),
        }
    }

    /// What only the host can do.
    pub fn act(&mut self, action: HostAction) -> Result<()> {
        match (action, self.view.state) {
            (HostAction::Start { setup, listen }, _) => self.start(setup, listen)?,
            (HostAction::Pause, RoomState::Live) => self.publish_timer(RoomState::Paused),
            (HostAction::Resume, RoomState::Paused) => self.publish_timer(RoomState::Live),
            (HostAction::Stop, RoomState::Live | RoomState::Paused) => self.end(EndReason::Stopped),
            (HostAction::Take(frame), _) => self.take(HOST, frame)?,
            (HostAction::Focus(section), _) => self
                .check_open(Some(section))
                .map(|()| self.focus(section, self.view.messages.len()))?,
            (HostAction::SaveCard(card), _) => {
                let mut ledger = self.view.ledger.clone();
                ledger::save(
                    &mut ledger.cards,
                    LedgerCard {
                        section: card.section.filter(|section| *section < self.view.headings.len()),
                        ..*card
                    },
                )?;
                self.emit(RoomEvent::Ledger { ledger });
            }
            (HostAction::ClearVote { participant, section }, _) => {
                self.press_vote(participant, section, Vote::Withdraw)?
            }
            (HostAction::SetObserver { participant, observer }, _) => {
                self.amend(participant, |person| person.observer = observer)?
            }
            (HostAction::Merge { speaker, guest }, _) => self.merge(speaker, guest)?,
            (HostAction::Remove(guest), _) if guest != HOST => {
                self.amend(guest, |person| (person.gone, person.present) = (true, false))?
            }
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, setup: ReviewSetup, listens: bool) -> Result<()> {
        self.check_start(&setup)?;
        (self.template, self.listens, self.box_ms) =
            (setup.template, listens, 60_000 * u64::from(setup.minutes));
        for id in std::collections::BTreeSet::from_iter(setup.scope) {
            self.emit(RoomEvent::Section {
                section: ReviewedSection { id, ..ReviewedSection::default() },
            });
        }
        self.emit(RoomEvent::Focus { section: self.view.sections[0].id });
        self.publish_timer(RoomState::Live);
        self.speak(Cue::Kickoff);
        Ok(())
    }

    fn end(&mut self, reason: EndReason) {
        self.emit(RoomEvent::Ended { reason });
        self.say_farewell(reason);
        self.digests.wanted = true;
        self.digest();
    }

    pub fn show_index(&mut self, index: IndexProgress) {
        if self.view.index != index {
            self.emit(RoomEvent::IndexProgress { index });
        }
    }

    fn emit(&mut self, event: RoomEvent) {
        let frame = RoomFrame { seq: self.view.seq + 1, event };
        self.view.apply(frame.clone());
        self.frames.push(frame);
    }

    fn publish_timer(&mut self, state: RoomState) {
        self.emit(RoomEvent::Timer {
            remaining_ms: self.box_ms.saturating_sub(self.elapsed_ms),
            state,
        });
    }

    fn check_open(&self, section: Option<SectionId>) -> Result<()> {
        match self.view.state {
            RoomState::Setup => Err(Error::invalid("The review has not begun.")),
            RoomState::Ended => Err(Error::invalid("The review has ended.")),
            _ if section.is_some_and(|id| !self.view.scope().contains(&id)) => {
                Err(Error::not_found("such section in the scope"))
            }
            _ => Ok(()),
        }
    }

    fn section(&self, id: SectionId) -> ReviewedSection {
        self.view.sections.iter().find(|section| section.id == id).cloned().unwrap_or_default()
    }

    fn read<T>(&self, look: impl FnOnce(Scope) -> T) -> T {
        look(Scope {
            headings: &self.view.headings,
            sections: &self.view.scope(),
            focus: self.view.focus,
        })
    }
}
