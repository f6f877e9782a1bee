//! Every feature is one command here, one handler in the core, and a few lines in each shell.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::*;

/// A command together with the type of its reply.
pub trait Request: Into<Command> {
    type Reply: Serialize + DeserializeOwned;
}

/// Implemented by the core once for each command.
pub trait Handle<R: Request> {
    fn handle(&self, request: R) -> impl Future<Output = Result<R::Reply>> + Send;
}

macro_rules! commands {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $kind:ty),* } -> $reply:ty;)*) => {
        $(
            $(#[$doc])*
            #[derive(Debug, Clone, Serialize, Deserialize)]
            pub struct $name { $(pub $field: $kind),* }

            impl Request for $name {
                type Reply = $reply;
            }

            impl From<$name> for Command {
                fn from(request: $name) -> Self {
                    Self::$name(request)
                }
            }
        )*

        /// Any command, as it crosses from the window to the core.
        #[derive(Debug, Clone, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Command { $($name($name)),* }

        impl Command {
            /// Runs the command and gives its reply as JSON text.
            pub async fn dispatch<H: $(Handle<$name> +)* Sync>(self, handler: &H) -> Result<String> {
                let reply = match self {
                    $(Self::$name(request) => serde_json::to_string(&Box::pin(handler.handle(request)).await?),)*
                };
                reply.context(ErrorCode::Internal, "The reply could not be written")
            }
        }
    };
}

commands! {
    GetSnapshot {} -> Snapshot;

    ListDevices {} -> PerTrack<Vec<Device>>;
    /// Opens the chosen devices and emits their levels without recording. Replies with what failed.
    TestDevices { on: bool } -> PerTrack<Option<Error>>;
    StartCall { options: CallOptions } -> Id;
    /// Plays the built-in fictional sales call through the real pipeline.
    StartSample { speed: Option<f64> } -> Id;
    PauseCall { paused: bool } -> ();
    MuteCall { muted: bool } -> ();
    /// Answers the offer to record with no.
    DeclineOffer {} -> ();
    /// Answers the question after a long silence: the call goes on.
    KeepRecording {} -> ();
    /// Sets what the call gives up for the sake of the machine.
    Relieve { relief: Vec<Relief> } -> ();
    /// Stops recording at once. The transcript and the agents' last passes finish behind it.
    EndCall { briefing: bool } -> ();

    ListMeetings {} -> Vec<Meeting>;
    GetMeeting { id: Id } -> MeetingDetail;
    PlanMeeting { plan: MeetingPlan } -> Id;
    EditMeeting { id: Id, plan: MeetingPlan } -> ();
    DeleteMeeting { id: Id } -> ();
    SaveSpeaker { meeting_id: Id, speaker: Speaker } -> ();
    /// Removes someone who was listed but never heard.
    RemoveSpeaker { meeting_id: Id, id: Id } -> ();
    /// Gives all of one speaker's lines to another.
    MergeSpeakers { meeting_id: Id, from: Id, into: Id } -> ();
    /// Gives a line to another speaker, or with none to a new one.
    MoveLine { meeting_id: Id, entry_id: Id, speaker_id: Option<Id> } -> ();
    /// Takes back the latest correction of a meeting's speakers or lines.
    UndoCorrection { meeting_id: Id } -> ();
    /// Tells the speakers apart anew over the whole recording, keeping names and edits.
    FindSpeakers { meeting_id: Id, count: Option<usize> } -> ();
    /// With no model it borrows the Principal Agent's.
    EnhanceInsights { meeting_id: Id, model_id: Option<String> } -> ();
    RememberVoice { meeting_id: Id, speaker_id: Id } -> ();
    ListVoices {} -> Vec<RememberedVoice>;
    ForgetVoice { id: Id } -> ();
    SaveDirective { meeting_id: Id, directive: Directive } -> ();
    RemoveDirective { meeting_id: Id, id: Id } -> ();
    AttachDocument { meeting_id: Id, path: PathBuf } -> ();
    RemoveDocument { meeting_id: Id, id: Id } -> ();

    /// Empty text removes the line.
    EditLine { meeting_id: Id, entry_id: Id, text: String } -> ();
    /// Whole words, in any case. Replies with how many were replaced.
    ReplaceText { meeting_id: Id, find: String, replacement: String } -> usize;
    TranscribeAgain { meeting_id: Id, model_id: Option<String>, language: Option<String> } -> ();
    /// Empty text removes the note.
    SaveNote { meeting_id: Id, note: Note } -> Id;
    /// Replies with how many terms were new.
    ImportGlossary { path: PathBuf } -> usize;

    /// Replies once the meeting exists. A recording is then transcribed in the background.
    ImportFile { path: PathBuf } -> Id;
    /// Stops an import, which leaves no meeting, or a new transcription, which changes nothing.
    CancelJob { meeting_id: Id } -> ();
    Export { meeting_id: Id, format: ExportFormat, path: PathBuf } -> ();
    DraftEmail { meeting_id: Id } -> String;
    Play { meeting_id: Id, from: f64, speed: f64 } -> ();
    StopPlayback {} -> ();
    /// Loudness from 0 to 1 along the recording.
    GetWaveform { meeting_id: Id } -> Vec<f32>;
    Search { query: Query } -> Vec<Hit>;
    ListActions {} -> Vec<Action>;
    MarkAction { meeting_id: Id, source: ActionSource, done: bool } -> ();
    GetStorage {} -> Storage;
    /// Deletes audio past its retention period, and makes the day's automatic backup.
    Tidy {} -> ();
    BackUpLibrary { path: PathBuf } -> ();
    /// Replacing a library that has meetings must be confirmed.
    RestoreLibrary { path: PathBuf, confirmed: bool } -> ();

    MarkInsight { meeting_id: Id, id: Id, mark: Mark } -> ();
    PromoteHighlight { meeting_id: Id, highlight: Highlight } -> ();
    Ask { meeting_id: Id, question: String } -> Insight;
    /// The last message is the question.
    Chat { meeting_ids: Vec<Id>, messages: Vec<Message> } -> ChatReply;
    /// Reads a whole transcript for insights and replies with those it added.
    Analyze { meeting_id: Id } -> Vec<Insight>;
    GenerateBriefing { meeting_id: Id, language: Option<String> } -> Briefing;
    /// Usage of one meeting, or of all.
    GetUsage { meeting_id: Option<Id> } -> Usage;

    /// Every setting as a key and a value, the agents' included.
    ListSettings {} -> Vec<(String, String)>;
    SetSetting { key: String, value: String } -> ();
    ListAgents {} -> Vec<AgentConfig>;
    SaveAgent { config: Box<AgentConfig> } -> ();
    /// Restores an agent's prompt and lenses, and nothing else.
    ResetAgent { agent: Agent } -> ();

    /// Installs on-device models, the standard ones if none is named, from the hub or a folder.
    InstallModels { ids: Vec<String>, folder: Option<PathBuf> } -> ();
    RemoveModel { id: String } -> ();
    ListModels {} -> Vec<ModelChoice>;
    ListConnections {} -> Connections;
    /// Adds an endpoint or changes its URL. Moving one off the user's network must be confirmed.
    SaveEndpoint { endpoint: Endpoint, confirmed: bool } -> Endpoint;
    RemoveEndpoint { name: String } -> ();
    /// Stores a key in the system keyring; an empty one removes it.
    SetKey { provider: Provider, key: String } -> ();
    /// Replies with the ids of the provider's models.
    TestConnection { provider: Provider } -> Vec<String>;

    ListKnowledge {} -> Vec<KnowledgeSource>;
    /// Saves a source's name, switch and limit; its records have commands of their own.
    SaveSource { source: KnowledgeSource } -> Id;
    RemoveSource { id: Id } -> ();
    SaveRecord { source_id: Id, record: KnowledgeRecord } -> ();
    RemoveRecord { id: Id } -> ();
    /// Reads a spreadsheet into offerings or a collection, or a document into a files source.
    ImportKnowledge { source_id: Id, path: PathBuf } -> Imported;

    /// Judges the stored test. An assumed load that is given is kept with it.
    GetFit { contention: Option<f64> } -> FitReport;
    MeasureFit { clip: Clip, contention: Option<f64> } -> FitReport;
    /// Stops the test or download under way.
    CancelFit {} -> ();
    /// Sets live agents' intervals for while they have this model.
    SetBudgets { model_id: String, budgets: BTreeMap<Agent, u32> } -> ();
    ApplyFit { proposal: Proposal } -> ();
    /// Looks for model servers on this machine's usual ports.
    FindServers {} -> Vec<FoundServer>;
    ListTextModelOffers {} -> TextModelOffers;
    /// Saves an Ollama endpoint, and has it fetch a model.
    PullModel { endpoint: Endpoint, model: String } -> ();
    /// Fetches an offered model, and makes it the one that Sotto serves itself.
    DownloadTextModel { name: String } -> ();

    ReadSections { path: PathBuf } -> Vec<Heading>;
    AskDocument { path: PathBuf, question: String } -> DocumentAnswer;
    /// Makes a meeting whose room waits for its set-up.
    CreateReview { path: PathBuf } -> Id;
    GetRoom { meeting_id: Id } -> (RoomView, Hosting);
    ActInRoom { meeting_id: Id, action: HostAction } -> ();
    /// Replies with the picture as a data URL.
    RenderPage { meeting_id: Id, page: usize } -> String;

    RunChecks {} -> Vec<Check>;
    /// Recovers interrupted calls and finishes their work. Replies with the meetings it touched.
    Repair {} -> Vec<Id>;
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Star(bool),
    Vote(i8),
    Dismiss(bool),
}
