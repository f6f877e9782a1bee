//! `sotto mcp`: the library, read-only, for another program, over standard input and output.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServiceExt, schemars, tool, tool_router};
use serde::Deserialize;
use serde_json::json;
use sotto_core::Core;
use sotto_protocol::{
    Context, Error, ErrorCode, ExportFormat, Handle, Id, ListMeetings, Query, Search,
};

use crate::library::{day_start, started};

#[derive(Clone)]
struct Library(Core);

#[derive(Deserialize, schemars::JsonSchema)]
struct Listing {
    /// How many of the newest meetings to skip.
    #[serde(default)]
    offset: usize,
    /// How many to give; 50 unless told.
    limit: Option<usize>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Searching {
    /// Words that must all occur.
    query: String,
    /// Only what this person said.
    #[serde(default)]
    person: String,
    /// Only meetings from this day on, as YYYY-MM-DD.
    from: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Reading {
    id: Id,
}

/// Asked before every answer, because the settings may change while the client runs.
async fn permitted(core: &Core) -> Result<(), Error> {
    let settings = core.settings().await?;
    if settings.privacy_first && !settings.mcp_allowed {
        return Err(Error::new(ErrorCode::PrivacyFirst, "Privacy First keeps meetings from other programs, which may send them on.")
            .remedy("Allow MCP in Settings, under Privacy First, or run `sotto config set mcp_allowed true`."));
    }
    Ok(())
}

impl Library {
    async fn answer(
        &self,
        work: impl Future<Output = Result<String, Error>>,
    ) -> Result<String, String> {
        async { permitted(&self.0).await.map(|()| work)?.await }
            .await
            .map_err(|error| error.to_string())
    }
}

#[tool_router(server_handler)]
impl Library {
    #[tool(
        description = "List recorded meetings, newest first.",
        annotations(read_only_hint = true)
    )]
    async fn list_meetings(
        &self,
        Parameters(Listing { offset, limit }): Parameters<Listing>,
    ) -> Result<String, String> {
        self.answer(async {
            let meetings = self.0.handle(ListMeetings {}).await?.into_iter().skip(offset).take(limit.unwrap_or(50));
            let listed = meetings.map(|meeting| json!({"id": meeting.id, "title": meeting.plan.title, "started": started(meeting.started_at), "seconds": meeting.seconds, "group": meeting.plan.group}));
            Ok(json!(listed.collect::<Vec<_>>()).to_string())
        }).await
    }

    #[tool(
        description = "Search transcripts, notes, insights and briefings. Gives snippets with their meeting ids.",
        annotations(read_only_hint = true)
    )]
    async fn search_meetings(
        &self,
        Parameters(Searching { query, person, from }): Parameters<Searching>,
    ) -> Result<String, String> {
        self.answer(async {
            let from = from.map(|day| day_start(&day, 0)).transpose()?;
            let hits = self.0.handle(Search { query: Query { text: query, person, from, ..Query::default() } }).await?;
            let found = hits.into_iter().map(|hit| json!({"meeting_id": hit.meeting_id, "title": hit.title, "started": started(hit.started_at), "kind": hit.kind, "seconds": hit.seconds, "speaker": hit.speaker, "snippet": hit.snippet}));
            Ok(json!(found.collect::<Vec<_>>()).to_string())
        }).await
    }

    #[tool(
        description = "Read one meeting as Markdown: briefing, notes, insights and transcript.",
        annotations(read_only_hint = true)
    )]
    async fn read_meeting(
        &self,
        Parameters(Reading { id }): Parameters<Reading>,
    ) -> Result<String, String> {
        self.answer(async {
            Ok(String::from_utf8_lossy(&self.0.render(id, ExportFormat::Md).await?).into())
        })
        .await
    }
}

pub async fn serve(core: &Core) -> Result<(), Error> {
    const ATTEMPT: &str = "The MCP connection failed";
    permitted(core).await?;
    let service = Library(core.clone())
        .serve(rmcp::transport::stdio())
        .await
        .context(ErrorCode::ApiError, ATTEMPT)?;
    service.waiting().await.map(drop).context(ErrorCode::ApiError, ATTEMPT)
}
