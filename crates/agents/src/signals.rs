//! Ranking a run's signals, and folding them into the meeting's rows and history.

use sotto_protocol::item_type::{SIGNAL, SIGNAL_HISTORY};
use sotto_protocol::*;

use crate::points::identity;

const HISTORY: usize = 200;

/// Best first, with one copy of each.
pub(crate) fn rank(mut signals: Vec<StrategicSignal>) -> Vec<StrategicSignal> {
    signals.sort_by_key(|signal| (signal.priority.unwrap_or(u32::MAX), signal.section));
    let mut seen = std::collections::HashSet::new();
    signals.retain(|signal| seen.insert(identity(signal.point.heading())));
    signals
}

fn is_row_of(row: &Insight, signal: &StrategicSignal) -> bool {
    row.is_signal() && identity(&row.text) == identity(signal.point.heading())
}

/// Gives each current signal its row, retires the other rows, and upvotes what the panel cites.
pub(crate) fn update_rows(
    insights: &mut Vec<Insight>,
    current: &[StrategicSignal],
    meeting_type: MeetingType,
    now: Timestamp,
) {
    for row in insights.iter_mut().filter(|row| row.is(SIGNAL)) {
        if !current.iter().any(|signal| is_row_of(row, signal)) {
            (row.item_type, row.updated_at) = (SIGNAL_HISTORY.into(), Some(now));
        }
    }
    let mut shown = Signals::default();
    for signal in current {
        let index = insights.iter().position(|row| is_row_of(row, signal)).unwrap_or_else(|| {
            insights.push(Insight {
                agent_source: Agent::StrategicSignals.to_string(),
                created_at: now,
                ..Insight::default()
            });
            insights.len() - 1
        });
        let (row, point) = (&mut insights[index], &signal.point);
        let said = point
            .evidence_refs
            .iter()
            .find(|evidence| evidence.source == EvidenceSource::Transcript);
        row.item_type = SIGNAL.into();
        row.lens_label = signal.section.label(meeting_type).into();
        row.text = point.heading().into();
        row.rationale = if point.title.is_empty() || point.summary.is_empty() {
            &point.rationale
        } else {
            &point.summary
        }
        .clone();
        row.source_context = said.map(|evidence| evidence.quote.clone()).unwrap_or_default();
        row.entry_id = said.map(|evidence| evidence.id);
        row.unverified = !point.rests_on_a_quote();
        shown.current.extend((!row.dismissed).then(|| signal.clone()));
    }
    let cited = shown.cited(|_| false);
    for insight in
        insights.iter_mut().filter(|insight| cited.contains(&insight.id) && !insight.voted)
    {
        (insight.vote, insight.voted) = (1, true);
    }
}

/// The meeting's signals after a run whose rows have been saved as `insights`.
pub(crate) fn fold(
    mut earlier: Vec<StrategicSignal>,
    mut current: Vec<StrategicSignal>,
    insights: &[Insight],
) -> Signals {
    for signal in &mut current {
        signal.insight_id =
            insights.iter().find(|row| is_row_of(row, signal)).map_or(0, |row| row.id);
        let same = |seen: &StrategicSignal| {
            seen.section == signal.section
                && identity(seen.point.heading()) == identity(signal.point.heading())
        };
        if let Some(seen) = earlier.iter().position(same).map(|index| earlier.remove(index)) {
            (signal.count, signal.first_seen) = (seen.count + 1, seen.first_seen);
        }
    }
    Signals { history: current.iter().cloned().chain(earlier).take(HISTORY).collect(), current }
}
