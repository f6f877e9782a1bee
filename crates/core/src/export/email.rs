//! A follow-up for the other side. It takes only the headings of outcomes, actions and open
//! questions, so that no reasoning, risk, opportunity or note can get into it.

use sotto_protocol::*;

use crate::Core;

impl Handle<DraftEmail> for Core {
    async fn handle(&self, DraftEmail { meeting_id }: DraftEmail) -> Result<String> {
        let Background { meeting, speakers, .. } = self.store.background(meeting_id).await?;
        let briefing = self.store.synthesis(meeting_id).await?.1.filter(Briefing::is_usable);
        let briefing = briefing.ok_or_else(|| {
            Error::new(ErrorCode::SetupRequired, "A follow-up is drafted from the briefing.")
                .remedy("Generate one first.")
        })?;
        let part = |(section, heading): (Section, &str)| {
            // What rests on no quote is not put to the people who would know, nor is the user's aim.
            let follows_directive = |point: &Point| {
                point.evidence_refs.iter().any(|cited| cited.source == EvidenceSource::Directive)
            };
            let item = |point: &Point| match point.owner_name(&speakers) {
                _ if !point.rests_on_a_quote() || follows_directive(point) => String::new(),
                _ if section != Section::ActionPlan => format!("- {}\n", point.heading()),
                "" | "Them" => format!("- {}\n", point.heading()),
                owner => format!(
                    "- {} ({})\n",
                    point.heading(),
                    if owner == "You" { "me" } else { owner }
                ),
            };
            Some(briefing.points(section).iter().map(item).collect::<String>())
                .filter(|items| !items.is_empty())
                .map(|items| format!("\n{heading}\n{items}"))
        };
        let parts = [
            (Section::TopOutcomes, "Where we got to:"),
            (Section::ActionPlan, "Next steps:"),
            (Section::OpenQuestions, "Still open:"),
        ];
        let body: String = parts.into_iter().filter_map(part).collect();
        let day = super::outline::started(&meeting, "%-d %B");
        Ok(format!(
            "Subject: Following up on our meeting of {day}\n\nHello,\n\nThank you for your time.\n{body}\nPlease tell me if I have missed anything.\n"
        ))
    }
}
