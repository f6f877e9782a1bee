use jiff::tz::TimeZone;
use sotto_core::Core;
use sotto_protocol::*;

use crate::arguments::Searching;
use crate::output::{self, heading, plain, say};

/// The local midnight that begins the day `later` days after one given as YYYY-MM-DD.
pub fn day_start(day: &str, later: i64) -> Result<Timestamp> {
    let start = day.trim().parse::<jiff::civil::Date>().and_then(|day| {
        day.checked_add(jiff::Span::new().days(later))?.to_zoned_datetime(TimeZone::system())
    });
    start
        .map(|time| time.timestamp().as_millisecond())
        .map_err(|_| Error::invalid(format!("\"{day}\" is not a day written as YYYY-MM-DD.")))
}

pub async fn search(
    core: &Core,
    Searching { text, person, meeting_type, group, from, until, json }: Searching,
) -> Result<()> {
    let (from, until) = (
        from.map(|day| day_start(&day, 0)).transpose()?,
        until.map(|day| day_start(&day, 1)).transpose()?,
    );
    let query = Query {
        text: text.join(" "),
        person: person.unwrap_or_default(),
        meeting_type,
        group: group.unwrap_or_default(),
        from,
        until,
    };
    let hits = core.handle(Search { query }).await?;
    if json {
        output::json(&hits);
        return Ok(());
    } else if hits.is_empty() {
        output::remark("Nothing was found.");
    }
    for meeting in hits.chunk_by(|a, b| a.meeting_id == b.meeting_id) {
        heading(&format!(
            "{}  {}  {}",
            meeting[0].meeting_id,
            started(meeting[0].started_at),
            meeting[0].title
        ));
        for hit in meeting {
            let source = if hit.speaker.is_empty() {
                type_label(hit.kind.key())
            } else {
                hit.speaker.clone()
            };
            say(plain(&format!(
                "{:>9}  {source}: {}",
                hit.seconds.map(clock).unwrap_or_default(),
                hit.snippet
            )));
        }
    }
    Ok(())
}

pub async fn actions(core: &Core, json: bool) -> Result<()> {
    match core.handle(ListActions {}).await? {
        actions if json => output::json(&actions),
        actions => actions.iter().for_each(|action| {
            say(plain(&format!("{:>4}  {}\t{}", action.meeting_id, action.text, action.owner)))
        }),
    }
    Ok(())
}

pub fn started(time: Timestamp) -> String {
    let time = jiff::Timestamp::from_millisecond(time).unwrap_or_default();
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

pub async fn list(core: &Core, json: bool) -> Result<()> {
    let meetings = core.handle(ListMeetings {}).await?;
    if json {
        output::json(&meetings);
        return Ok(());
    } else if meetings.is_empty() {
        output::remark(
            "No meetings yet. `sotto listen` records one, and `sotto listen --sample` plays a sample.",
        );
    }
    for meeting in &meetings {
        let length = if meeting.status == MeetingStatus::Completed {
            clock(meeting.seconds)
        } else {
            meeting.status.to_string()
        };
        say(format!(
            "{:>4}  {}  {length:>9}  {}",
            meeting.id,
            started(meeting.started_at),
            plain(&meeting.plan.title)
        ));
    }
    Ok(())
}

pub async fn show(core: &Core, id: Id, json: bool) -> Result<()> {
    let detail = core.handle(GetMeeting { id }).await?;
    let meeting = &detail.background.meeting;
    if meeting.untranscribed_seconds > 0.0 {
        output::warn(&format!(
            "{} of this meeting is not transcribed yet. Run `sotto doctor --repair`.",
            clock(meeting.untranscribed_seconds.ceil())
        ));
    }
    if json {
        output::json(&detail);
        return Ok(());
    }
    say(format!(
        "{}\n{}, {}",
        console::style(plain(&meeting.plan.title)).bold(),
        started(meeting.started_at),
        clock(meeting.seconds)
    ));
    detail.briefing.iter().for_each(|briefing| print_briefing(briefing, &detail.background));
    let insights = Feed::All.select(&detail.insights, &[]);
    if !insights.is_empty() {
        heading("Insights");
        insights.into_iter().for_each(output::insight);
    }
    if !detail.background.notes.is_empty() {
        heading("Notes");
    }
    detail
        .background
        .notes
        .iter()
        .for_each(|note| say(plain(&format!("[{}] {}", clock(note.seconds), note.text))));
    heading("Transcript");
    detail.entries.iter().for_each(output::entry);
    Ok(())
}

pub fn print_briefing(briefing: &Briefing, background: &Background) {
    briefing.gaps.iter().for_each(output::warn);
    briefing.error.iter().for_each(output::warn);
    for (section, points) in briefing.sections.iter().filter(|(_, points)| !points.is_empty()) {
        heading(section.heading(background.meeting.plan.meeting_type));
        for point in points {
            let owner = Some(point.owner_name(&background.speakers))
                .filter(|name| !name.is_empty())
                .map(|name| format!(" [{name}]"));
            let unverified = if point.rests_on_a_quote() { "" } else { " (unverified)" };
            say(plain(&format!(
                "* {}{}{unverified}\n    {}",
                point.title,
                owner.unwrap_or_default(),
                point.summary
            )));
            for evidence in point.evidence_refs.iter().filter(|evidence| !evidence.quote.is_empty())
            {
                say(format!("    “{}”", plain(&evidence.quote)));
            }
        }
    }
}
