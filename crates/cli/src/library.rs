use jiff::tz::TimeZone;
use sotto_core::Core;
use sotto_protocol::*;

use crate::output::{self, heading, plain, say};

fn started(meeting: &Meeting) -> String {
    let time = jiff::Timestamp::from_millisecond(meeting.started_at).unwrap_or_default();
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

pub async fn list(core: &Core, json: bool) -> Result<()> {
    let meetings = core.handle(ListMeetings {}).await?;
    if json {
        output::json(&meetings);
        return Ok(());
    } else if meetings.is_empty() {
        eprintln!(
            "No meetings yet. `sotto listen` records one, and `sotto listen --sample` plays a sample."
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
            started(meeting),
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
        started(meeting),
        clock(meeting.seconds)
    ));
    detail.briefing.iter().for_each(|briefing| print_briefing(briefing, &detail.background));
    let insights = Feed::All.select(&detail.insights, &[]);
    if !insights.is_empty() {
        heading("Insights");
        insights.into_iter().for_each(output::insight);
    }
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
            let unverified = if point.evidence_refs.is_empty() { " (unverified)" } else { "" };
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
