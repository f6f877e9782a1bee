//! Decisions, risks and actions as cards that keep their identity from pass to pass.

use sotto_protocol::*;

use crate::words::{at_most, content_words, jaccard};

const MOST_CARDS: usize = 500;

/// What a model read in the talk. A card's id is the one that it cites, or zero.
#[derive(Debug, Clone, Default)]
pub struct Extract {
    pub summary: String,
    pub cards: Vec<LedgerCard>,
}

fn add(cards: &mut Vec<LedgerCard>, card: LedgerCard) {
    cards.push(LedgerCard { id: cards.len() + 1, ..card });
}

pub(crate) fn merge(cards: &mut Vec<LedgerCard>, extracted: Vec<LedgerCard>) {
    let (known, mut taken) = (cards.len(), Vec::new());
    // Cited cards are paired first, so that likeness cannot take one from the item that cites it.
    let mut cited = |item: &LedgerCard| {
        let place = cards
            .iter()
            .position(|card| card.id == item.id && card.kind == item.kind)
            .filter(|place| !taken.contains(place));
        place.inspect(|place| taken.push(*place))
    };
    let places: Vec<_> = extracted.iter().map(&mut cited).collect();
    for (item, place) in extracted.into_iter().zip(places) {
        let words = content_words(&item.text);
        let comparable = |card: &LedgerCard| {
            card.kind == item.kind && card.section.zip(item.section).is_none_or(|(a, b)| a == b)
        };
        let scored = (0..known)
            .rev()
            .filter(|place| !taken.contains(place) && comparable(&cards[*place]))
            .map(|place| (jaccard(&words, &content_words(&cards[place].text)), place));
        let alike =
            scored.filter(|(likeness, _)| *likeness >= 0.5).max_by(|a, b| a.0.total_cmp(&b.0));
        match place.or(alike.map(|(_, place)| place)) {
            Some(place) => {
                taken.push(place);
                update(&mut cards[place], item);
            }
            None if cards.len() < MOST_CARDS => add(
                cards,
                LedgerCard {
                    status: item.kind.statuses()[0],
                    source: CardSource::Model,
                    hand_set: Vec::new(),
                    ..item
                },
            ),
            None => {}
        }
    }
}

fn update(card: &mut LedgerCard, item: LedgerCard) {
    let hand_set = card.hand_set.clone();
    let is_free =
        |field: &str| card.source == CardSource::Model && hand_set.iter().all(|set| set != field);
    let (text, section, who, due, severity) =
        (is_free("text"), is_free("section"), is_free("who"), is_free("due"), is_free("severity"));
    if text {
        (card.text, card.evidence) = (item.text, item.evidence.or(card.evidence.take()));
    }
    card.section = item.section.filter(|_| section).or(card.section);
    card.severity = item.severity.filter(|_| severity).or(card.severity);
    for (free, field, new) in [(who, &mut card.who, item.who), (due, &mut card.due, item.due)] {
        if free && !new.is_empty() {
            *field = new;
        }
    }
}

/// The host's new card or edit.
pub(crate) fn save(cards: &mut Vec<LedgerCard>, edited: LedgerCard) -> Result<()> {
    let edited = LedgerCard {
        text: at_most(&edited.text, 300),
        who: at_most(&edited.who, 20),
        due: at_most(&edited.due, 10),
        ..edited
    };
    if edited.text.is_empty()
        || !edited.kind.statuses().contains(&edited.status)
        || (edited.id == 0 && cards.len() >= MOST_CARDS)
    {
        return Err(Error::invalid(format!(
            "A card needs text and a status of its kind, and a ledger holds {MOST_CARDS} cards."
        )));
    }
    if edited.id == 0 {
        add(
            cards,
            LedgerCard {
                source: CardSource::Manual,
                evidence: None,
                hand_set: Vec::new(),
                ..edited
            },
        );
        return Ok(());
    }
    let card = cards
        .iter_mut()
        .find(|card| card.id == edited.id && card.kind == edited.kind)
        .ok_or_else(|| Error::not_found("such card"))?;
    let changes = [
        ("text", card.text != edited.text),
        ("section", card.section != edited.section),
        ("status", card.status != edited.status),
        ("who", card.who != edited.who),
        ("due", card.due != edited.due),
        ("severity", card.severity != edited.severity),
    ];
    let mut hand_set = std::mem::take(&mut card.hand_set);
    hand_set.extend(
        changes.iter().filter(|(_, changed)| *changed).map(|(field, _)| (*field).to_owned()),
    );
    hand_set.sort();
    hand_set.dedup();
    let section = if card.source == CardSource::Vote { card.section } else { edited.section };
    *card = LedgerCard {
        source: card.source,
        evidence: card.evidence.take(),
        hand_set,
        section,
        ..edited
    };
    Ok(())
}

/// Keeps a section's decision in step with its confirmation; `approvers` is none if it has none.
pub(crate) fn follow_votes(
    cards: &mut Vec<LedgerCard>,
    section: SectionId,
    heading: &Heading,
    approvers: Option<String>,
) {
    let is_its =
        |card: &LedgerCard| card.source == CardSource::Vote && card.section == Some(section);
    if approvers.is_some() && !cards.iter().any(is_its) {
        add(
            cards,
            LedgerCard {
                text: format!("Section {} is approved.", heading.label()),
                section: Some(section),
                source: CardSource::Vote,
                ..LedgerCard::default()
            },
        );
    }
    let Some(card) = cards.iter_mut().find(|card| is_its(card)) else { return };
    let is_free = |field: &str| card.hand_set.iter().all(|set| set != field);
    if is_free("status") {
        card.status = if approvers.is_some() { CardStatus::Agreed } else { CardStatus::Proposed };
    }
    if is_free("who") {
        card.who = approvers.unwrap_or_default();
    }
}

#[cfg(test)]
mod tests {
    use CardStatus::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_later_vote_leaves_what_the_host_set_on_its_decision() {
        let (mut cards, heading) =
            (Vec::new(), Heading { number: "1".into(), title: "Fees".into(), level: 1, page: 1 });
        follow_votes(&mut cards, 0, &heading, Some("Host".into()));
        let edited = LedgerCard { who: "The board".into(), ..cards[0].clone() };
        save(&mut cards, edited).unwrap();
        follow_votes(&mut cards, 0, &heading, None);
        assert_eq!((cards[0].status, &*cards[0].who), (Proposed, "The board"));
    }

    fn risk(id: usize, text: &str, section: Option<SectionId>) -> LedgerCard {
        LedgerCard {
            id,
            kind: CardKind::Risk,
            text: text.into(),
            section,
            status: Open,
            ..LedgerCard::default()
        }
    }

    #[test]
    fn an_item_matches_by_id_or_else_by_likeness_and_what_the_host_set_stays() {
        let mut cards = Vec::new();
        merge(
            &mut cards,
            vec![risk(0, "Liability cap is low", Some(1)), risk(0, "Renewal is automatic", None)],
        );
        let edited =
            LedgerCard { status: Accepted, severity: Some(Severity::High), ..cards[0].clone() };
        save(&mut cards, edited).unwrap();
        let again = LedgerCard {
            severity: Some(Severity::Low),
            ..risk(0, "The liability cap is too low", None)
        };
        merge(
            &mut cards,
            vec![
                again,
                risk(0, "Liability cap is low", Some(2)),
                risk(2, "We could be locked in", None),
            ],
        );
        let seen: Vec<_> =
            cards.iter().map(|card| (card.id, &*card.text, card.status, card.severity)).collect();
        assert_eq!(
            seen,
            [
                (1, "The liability cap is too low", Accepted, Some(Severity::High)),
                (2, "We could be locked in", Open, None),
                (3, "Liability cap is low", Open, None)
            ]
        );
    }

    #[test]
    fn the_score_follows_its_worked_examples() {
        use SectionState::*;
        use Severity::*;
        let score = |states: &[SectionState],
                     votes: [usize; 2],
                     risks: &[(Severity, CardStatus)],
                     actions: &[(&str, &str, CardStatus)]| {
            let mut sections: Vec<_> = states
                .iter()
                .map(|state| ReviewedSection { state: *state, ..Default::default() })
                .collect();
            sections[0].votes =
                [vec![(0, Vote::Approve); votes[0]], vec![(0, Vote::Object); votes[1]]].concat();
            let risks = risks.iter().map(|&(severity, status)| LedgerCard {
                severity: Some(severity),
                status,
                ..risk(0, "", None)
            });
            let actions = actions.iter().map(|&(who, due, status)| LedgerCard {
                kind: CardKind::Action,
                who: who.into(),
                due: due.into(),
                status,
                ..Default::default()
            });
            Score::of(&sections, &risks.chain(actions).collect::<Vec<_>>()).total()
        };
        assert_eq!(score(&[Pending], [0, 0], &[], &[]), 0);
        assert_eq!(
            score(&[Discussed, Discussed, Pending, Pending], [0, 0], &[(High, Dismissed)], &[]),
            19
        );
        assert_eq!(
            score(
                &[Confirmed, Confirmed, Confirmed, Disputed, Pending],
                [7, 1],
                &[(High, Mitigated), (Medium, Open), (Low, Accepted)],
                &[("A", "May", Open), ("A", "", Open)]
            ),
            74
        );
        assert_eq!(
            score(
                &[Confirmed; 3],
                [6, 0],
                &[(High, Open), (Low, Mitigated)],
                &[("", "", Done), ("A", "", Open)]
            ),
            83
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn merging_loses_no_card_revives_none_and_the_score_stays_in_range(
            passes in prop::collection::vec(prop::collection::vec((0..5_usize, "(cap|fee|exit|data)( (cap|fee|exit|data)){0,2}", prop::option::of(0..2_usize)), 0..5), 1..5),
            confirmed in 0..4_usize,
        ) {
            let mut cards = Vec::new();
            for pass in passes {
                let (before, count) = (cards.clone(), pass.len());
                merge(&mut cards, pass.iter().map(|(id, text, section)| risk(*id, text, *section)).collect());
                prop_assert!(cards.len() <= before.len() + count && cards.len() >= count && cards.iter().zip(1..).all(|(card, id)| card.id == id));
                prop_assert!(before.iter().zip(&cards).all(|(old, new): (&LedgerCard, _)| old.status == new.status));
                cards.iter_mut().step_by(2).for_each(|card| card.status = Dismissed);

                let sections = |confirmed| (0..4).map(|place| ReviewedSection { state: if place < confirmed { SectionState::Confirmed } else { SectionState::Discussed }, ..Default::default() }).collect::<Vec<_>>();
                let [less, more] = [confirmed, confirmed + 1].map(|count| Score::of(&sections(count), &cards).total());
                prop_assert!(less < more && more <= 100);
            }
        }
    }
}
