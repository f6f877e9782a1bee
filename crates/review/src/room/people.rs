//! Who is in the room.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sotto_protocol::*;

use super::{Room, Voice};

const MOST_GUESTS: usize = 20;
/// Those who have left count too.
const MOST_PARTICIPANTS: usize = 200;
const LONGEST_NAME: usize = 40;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Roll {
    resume_keys: BTreeMap<String, ParticipantId>,
    speakers: BTreeMap<Id, ParticipantId>,
}

pub(super) fn newcomer(id: ParticipantId, name: &str, attendance: Attendance) -> Participant {
    Participant { id, name: name.into(), attendance, present: true, observer: false, gone: false }
}

impl Room {
    /// Seats a guest, under `fresh_key` unless `resume_key` is theirs from before. Gives the key.
    pub fn join(
        &mut self,
        name: &str,
        resume_key: Option<String>,
        fresh_key: String,
    ) -> Result<(ParticipantId, String)> {
        let (name, everyone) =
            (name.split_whitespace().collect::<Vec<_>>().join(" "), &self.view.participants);
        let known = resume_key.and_then(|key| Some((*self.roll.resume_keys.get(&key)?, key)));
        let others = everyone.iter().filter(|person| {
            person.attendance == Attendance::Guest
                && person.present
                && known.as_ref().is_none_or(|(id, _)| *id != person.id)
        });
        if others.count() >= MOST_GUESTS || (known.is_none() && everyone.len() >= MOST_PARTICIPANTS)
        {
            return Err(Error::new(
                ErrorCode::Busy,
                format!("The room is full. It holds {MOST_GUESTS} guests."),
            ));
        }
        match known {
            Some((id, _)) if everyone[id].gone => {
                Err(Error::new(ErrorCode::Refusal, "The host has removed you from this review."))
            }
            Some((id, key)) => self.amend(id, |person| person.present = true).map(|()| (id, key)),
            None if !(1..=LONGEST_NAME).contains(&name.chars().count())
                || name.contains(char::is_control) =>
            {
                Err(Error::invalid(format!("A name has 1 to {LONGEST_NAME} characters.")))
            }
            None => {
                let id = self.add(&name, Attendance::Guest);
                self.roll.resume_keys.insert(fresh_key.clone(), id);
                Ok((id, fresh_key))
            }
        }
    }

    pub fn leave(&mut self, guest: ParticipantId) -> Result<()> {
        self.amend(guest, |person| person.present = false)
    }

    fn add(&mut self, name: &str, attendance: Attendance) -> ParticipantId {
        let (mut participants, id) = (self.view.participants.clone(), self.view.participants.len());
        participants.push(newcomer(id, name, attendance));
        self.emit(RoomEvent::Presence { participants });
        id
    }

    /// Someone who may no longer vote loses their standing votes.
    pub(super) fn amend(
        &mut self,
        id: ParticipantId,
        change: impl FnOnce(&mut Participant),
    ) -> Result<()> {
        let mut participants = self.view.participants.clone();
        change(participants.get_mut(id).ok_or_else(|| Error::not_found("such participant"))?);
        if participants != self.view.participants {
            self.emit(RoomEvent::Presence { participants });
        }
        if !self.view.participants[id].may_vote() && self.check_open(None).is_ok() {
            self.view.scope().into_iter().for_each(|section| {
                self.vote(id, section, Vote::Withdraw, self.view.messages.len())
            });
        }
        Ok(())
    }

    pub(super) fn seat(&mut self, voice: Voice) -> ParticipantId {
        match voice {
            Voice::Host => HOST,
            Voice::Unidentified => {
                let known = self
                    .view
                    .participants
                    .iter()
                    .position(|person| person.attendance == Attendance::Unidentified);
                known.unwrap_or_else(|| self.add("Someone", Attendance::Unidentified))
            }
            Voice::Speaker(speaker) => {
                let known = self
                    .roll
                    .speakers
                    .iter()
                    .find(|(id, _)| speaker.answers_to(**id))
                    .map(|(_, participant)| *participant);
                let id = known.unwrap_or_else(|| self.add(&speaker.name, Attendance::Speaker));
                self.roll.speakers.insert(speaker.id, id);
                if self.view.participants[id].attendance == Attendance::Speaker {
                    let _ = self.amend(id, |person| person.name = speaker.name);
                }
                id
            }
        }
    }

    /// The two are one person. Of their votes on a section, the later one stands.
    pub(super) fn merge(&mut self, speaker: ParticipantId, guest: ParticipantId) -> Result<()> {
        let is = |id: ParticipantId, kinds: &[Attendance]| {
            self.view
                .participants
                .get(id)
                .is_some_and(|person| kinds.contains(&person.attendance) && !person.gone)
        };
        if !is(speaker, &[Attendance::Speaker])
            || !is(guest, &[Attendance::Guest, Attendance::Host])
        {
            return Err(Error::invalid(
                "Only a speaker can be merged, and only with a guest or the host.",
            ));
        }
        self.check_open(None)?;
        self.roll.speakers.values_mut().filter(|id| **id == speaker).for_each(|id| *id = guest);
        let standing: Vec<_> = self
            .view
            .sections
            .iter()
            .filter_map(|section| Some((section.id, section.vote_of(speaker)?)))
            .collect();
        let inherited: Vec<_> = standing
            .into_iter()
            .map(|(section, vote)| (section, vote, self.cast[&section][&speaker]))
            .collect();
        self.amend(speaker, |person| (person.gone, person.present) = (true, false))?;
        inherited
            .into_iter()
            .for_each(|(section, vote, order)| self.vote(guest, section, vote, order));
        Ok(())
    }
}
