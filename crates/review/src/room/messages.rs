//! The one pipeline that speech and chat both take.

use sotto_protocol::*;

use super::{Cue, Room, Task};
use crate::intent::{Effect, Route};

const LONGEST_TEXT: usize = 2000;
const MOST_MESSAGES: usize = 50_000;
/// A shorter message that names no section is not filed under the focus.
const FEWEST_WORDS: usize = 5;
const NOTE_HINT: &str = "To leave a note, write “@sotto note on section 2: your text”, with a section that is in the scope.";

pub enum Voice {
    Host,
    Speaker(Speaker),
    Unidentified,
}

impl Room {
    /// A frame from someone who has a seat. One that fails has changed nothing.
    pub fn take(&mut self, from: ParticipantId, frame: GuestFrame) -> Result<()> {
        match frame {
            GuestFrame::Join { .. } => Err(Error::invalid("You have joined already.")),
            GuestFrame::Vote { section, vote } => self.press_vote(from, section, vote),
            GuestFrame::Refresh => self.refresh(from),
            GuestFrame::Say { client_id, text } => {
                self.check_open(None)?;
                if !(1..=LONGEST_TEXT).contains(&text.trim().chars().count())
                    || client_id.len() > 64
                {
                    return Err(Error::invalid("A message has 1 to 2,000 characters."));
                } else if self.view.messages.iter().any(|earlier| {
                    earlier.from == Some(from) && earlier.client_id.as_ref() == Some(&client_id)
                }) {
                    return Ok(());
                }
                self.receive(RoomMessage {
                    client_id: Some(client_id),
                    ..self.message(Utterer::Typed, Some(from), text.trim().into())
                })
            }
        }
    }

    /// A saved line of the call. What is said during a pause stays out of the review.
    pub fn hear(&mut self, voice: Voice, text: &str) -> Result<()> {
        if self.view.state != RoomState::Live {
            return Ok(());
        }
        let from = self.seat(voice);
        self.receive(self.message(Utterer::Spoken, Some(from), text.into()))
    }

    pub(super) fn message(
        &self,
        kind: Utterer,
        from: Option<ParticipantId>,
        text: String,
    ) -> RoomMessage {
        RoomMessage {
            id: self.view.messages.len(),
            kind,
            from,
            text,
            at: self.now.epoch_ms,
            undo: None,
            citations: Vec::new(),
            client_id: None,
        }
    }

    pub(super) fn post(&mut self, message: RoomMessage) {
        self.emit(RoomEvent::Message { message });
    }

    fn receive(&mut self, message: RoomMessage) -> Result<()> {
        let (id, from, text) = (message.id, message.from.unwrap_or(HOST), message.text.clone());
        let route = self.read(|scope| scope.summons(&text, message.kind == Utterer::Spoken));
        if id >= MOST_MESSAGES {
            return Err(Error::new(ErrorCode::Busy, "A review holds at most 50,000 messages."));
        } else if matches!(route, Some(Route::Document(_) | Route::Persona(_)))
            && from != HOST
            && message.kind == Utterer::Typed
        {
            self.check_summons(from)?;
        }
        self.post(message);
        self.stir();
        match route {
            Some(Route::Annotate(None)) => self.announce(NOTE_HINT.into(), Vec::new()),
            Some(Route::Annotate(Some((section, text)))) => {
                self.emit(RoomEvent::Note { note: SectionNote { author: from, section, text } });
                self.mark_discussed(section);
                self.announce(format!("Noted on {}.", self.view.label(section)), Vec::new());
            }
            Some(Route::Scope) => self.announce(self.standing(), Vec::new()),
            Some(Route::Document(question)) => {
                self.summon(from, Cue::Answer { message: id, question })
            }
            Some(Route::Persona(request)) => self.summon(from, Cue::Reply { request }),
            None => {
                let (named, effects) =
                    self.read(|scope| (scope.named(&text), scope.effects(&text)));
                if named.is_empty() && text.split_whitespace().count() >= FEWEST_WORDS {
                    self.file(id, self.view.focus);
                }
                self.digests.unread += 1;
                self.reduce(id, &named, &effects);
                if effects.is_empty() && !std::mem::replace(&mut self.interpreting, true) {
                    self.tasks.push(Task::Interpret { message: id });
                }
            }
        }
        Ok(())
    }

    /// `reading` is the model's JSON, or null if there is none.
    pub fn interpreted(&mut self, message: usize, reading: &serde_json::Value) {
        self.interpreting = false;
        if self.check_open(None).is_ok() {
            let (sections, effects) =
                self.read(|scope| scope.anchored(&self.view.messages[message].text, reading));
            self.reduce(message, &sections, &effects);
        }
    }

    /// Both stages end here. Doing it again for the same message changes nothing.
    fn reduce(&mut self, message: usize, sections: &[SectionId], effects: &[Effect]) {
        sections.iter().for_each(|section| self.file(message, *section));
        if let [only] = sections {
            self.focus(*only, message);
        }
        // A vote that confirms the focus advances it, and must not overtake a move to a named section.
        let mut effects = effects.to_vec();
        effects.sort_by_key(|effect| !matches!(effect, Effect::Move(Some(_))));
        for effect in effects {
            match effect {
                Effect::Vote(section, vote) => self.vote(
                    self.view.messages[message].from.unwrap_or(HOST),
                    section,
                    vote,
                    message,
                ),
                Effect::Move(target) => {
                    let next =
                        self.view.scope().into_iter().find(|section| *section > self.view.focus);
                    target.or(next).into_iter().for_each(|section| self.focus(section, message));
                }
            }
        }
    }

    fn file(&mut self, message: usize, section: SectionId) {
        self.digests.file(message, section);
        self.mark_discussed(section);
    }
}
