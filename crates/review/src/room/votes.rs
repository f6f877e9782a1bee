//! Votes, the states of sections, and the focus.

use sotto_protocol::*;

use super::Room;
use crate::ledger;

impl Room {
    pub(super) fn press_vote(
        &mut self,
        voter: ParticipantId,
        section: SectionId,
        vote: Vote,
    ) -> Result<()> {
        self.check_open(Some(section))?;
        if !self.view.participants.get(voter).is_some_and(Participant::may_vote) {
            return Err(Error::invalid("An observer has no vote."));
        }
        self.vote(voter, section, vote, self.view.messages.len());
        Ok(())
    }

    /// `order` is the message that it comes from, or for a button the next message's place.
    pub(super) fn vote(&mut self, voter: ParticipantId, id: SectionId, vote: Vote, order: usize) {
        let (mut section, may_vote) = (self.section(id), self.view.participants[voter].may_vote());
        let latest = self.cast.entry(id).or_default().entry(voter).or_default();
        if order < *latest || (!may_vote && vote != Vote::Withdraw) {
            return;
        }
        *latest = order;
        let (before, was) = (section.vote_of(voter).unwrap_or(Vote::Withdraw), section.state);
        if vote == before {
            return;
        }
        section.votes.retain(|(holder, _)| *holder != voter);
        section.votes.extend((vote != Vote::Withdraw).then_some((voter, vote)));
        section.state = self.tally(&section);
        let (name, label) = (self.view.name(voter), self.view.label(id));
        let text = match vote {
            Vote::Approve => format!("{name} approved {label}."),
            Vote::Object => format!("{name} objected to {label}."),
            Vote::Withdraw => format!("The vote of {name} on {label} is withdrawn."),
        };
        self.post(RoomMessage {
            undo: may_vote.then_some((id, before)),
            ..self.message(Utterer::Voting, Some(voter), text)
        });
        self.emit(RoomEvent::Section { section: section.clone() });
        self.follow_state(&section, was);
    }

    fn tally(&self, section: &ReviewedSection) -> SectionState {
        // A guest whose connection has dropped keeps their vote, and so still counts here.
        let voters = self.view.participants.iter().filter(|person| {
            person.may_vote() && (person.present || section.vote_of(person.id).is_some())
        });
        match section.votes.len() {
            _ if section.votes.iter().any(|(_, vote)| *vote == Vote::Object) => {
                SectionState::Disputed
            }
            approvals if 2 * approvals > voters.count() => SectionState::Confirmed,
            0 if !self.digests.has_talk(section.id)
                && self.view.notes.iter().all(|note| note.section != section.id) =>
            {
                SectionState::Pending
            }
            _ => SectionState::Discussed,
        }
    }

    fn follow_state(&mut self, section: &ReviewedSection, was: SectionState) {
        let (id, confirmed, mut ledger) =
            (section.id, section.state == SectionState::Confirmed, self.view.ledger.clone());
        let approvers = confirmed.then(|| {
            section
                .votes
                .iter()
                .map(|(voter, _)| self.view.name(*voter))
                .collect::<Vec<_>>()
                .join(", ")
        });
        ledger::follow_votes(&mut ledger.cards, id, &self.view.headings[id], approvers);
        if ledger != self.view.ledger {
            self.emit(RoomEvent::Ledger { ledger });
        }
        if section.state == was {
            return;
        }
        self.digests.stir(id);
        let open = self.view.unconfirmed();
        self.confirmed_since = open.is_empty().then_some(self.elapsed_ms);
        if confirmed {
            if let Some(next) = open
                .iter()
                .find(|other| **other > id)
                .or(open.first())
                .filter(|_| self.view.focus == id)
            {
                // Later than the message, so that reading it again cannot pull the focus back.
                self.focus(*next, self.view.messages.len());
            }
            self.note_progress(id);
        }
    }

    pub(super) fn focus(&mut self, section: SectionId, order: usize) {
        if order < self.moved {
            return;
        }
        self.moved = order;
        if section != self.view.focus {
            self.digests.stir(self.view.focus);
            self.digests.wanted = true;
            self.emit(RoomEvent::Focus { section });
        }
    }

    pub(super) fn mark_discussed(&mut self, id: SectionId) {
        let section = self.section(id);
        if section.state == SectionState::Pending {
            self.emit(RoomEvent::Section {
                section: ReviewedSection { state: SectionState::Discussed, ..section },
            });
        }
    }
}
