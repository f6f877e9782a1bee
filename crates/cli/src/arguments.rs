use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use sotto_protocol::{Id, MeetingType};

/// A private meeting companion: live captions, a transcript, and advice from your own models.
#[derive(Parser)]
#[command(
    name = "sotto",
    version,
    after_help = "SOTTO_HOME overrides the data folder, SOTTO_MODELS the model folder."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub verb: Verb,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Get the runtime and the speech models; does nothing if they are there
    Setup {
        /// Model ids [default: Whisper base, Parakeet, and the small models for speakers and reviews]
        models: Vec<String>,
        /// Install from files in this folder instead of downloading
        #[arg(long, value_name = "FOLDER")]
        from: Option<PathBuf>,
        /// Get only ONNX Runtime
        #[arg(long, conflicts_with_all = ["models", "from"])]
        runtime_only: bool,
    },
    /// Print the transcript of audio or video files, storing nothing
    Transcribe(Transcribe),
    /// Record a call with live captions, until its files end or Ctrl-C
    Listen(Listen),
    /// Store audio, video or transcripts as meetings, and print their ids
    Import {
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Search transcripts, notes, insights and briefings
    Search(Searching),
    /// Write a meeting to standard output or a file
    Export {
        id: Id,
        /// md, txt, docx, html, srt, vtt, json, csv, xlsx, opus, wav, pdf for a review's record, or email for a follow-up draft
        #[arg(long, short)]
        format: String,
        #[arg(long, short, value_name = "PATH")]
        output: Option<PathBuf>,
    },
    /// Correct a meeting
    Edit {
        id: Id,
        #[command(subcommand)]
        edit: Edit,
    },
    /// Play a meeting, printing each line as it is spoken
    Play {
        id: Id,
        #[arg(long, value_name = "SECONDS", default_value_t = 0.0)]
        from: f64,
        #[arg(long, value_name = "X", default_value_t = 1.0)]
        speed: f64,
    },
    /// List the open action items of all meetings
    Actions {
        #[arg(long)]
        json: bool,
    },
    /// Erase a meeting for good, also from the automatic backups
    Delete { id: Id },
    /// Show what the library takes up
    Storage {
        #[arg(long)]
        json: bool,
    },
    /// Write the whole library to one file
    Backup { file: PathBuf },
    /// Replace the library with a backup
    Restore {
        file: PathBuf,
        /// Confirm erasing the meetings that are there now
        #[arg(long)]
        yes: bool,
    },
    /// Manage the names and jargon that recognition should prefer
    #[command(subcommand)]
    Glossary(GlossaryAction),
    /// Read a document as a review would
    #[command(subcommand)]
    Review(ReviewAction),
    /// Serve the library, read-only, over the Model Context Protocol on standard input and output
    Mcp,
    /// List the meetings, newest first
    List {
        #[arg(long)]
        json: bool,
    },
    /// Print a meeting's briefing, insights and transcript
    Show {
        id: Id,
        #[arg(long)]
        json: bool,
    },
    /// Read a whole meeting for insights, with the analyst's model
    Analyze {
        id: Id,
        #[arg(long)]
        json: bool,
    },
    /// Write a meeting's briefing
    Brief {
        id: Id,
        /// The briefing's language [default: as set]
        #[arg(long)]
        language: Option<String>,
        #[arg(long)]
        json: bool,
    },
    /// Ask a question about a meeting
    Ask {
        id: Id,
        #[arg(required = true)]
        text: Vec<String>,
        #[arg(long)]
        json: bool,
    },
    /// Measure what this machine keeps up with, and propose a set-up
    Fit(Fit),
    /// Read or change settings
    #[command(subcommand)]
    Config(ConfigAction),
    /// Manage OpenAI-compatible servers such as Ollama, LM Studio, llama.cpp and vLLM
    #[command(subcommand)]
    Endpoint(EndpointAction),
    /// Manage the catalogue that opportunities are matched against
    #[command(subcommand)]
    Offerings(OfferingsAction),
    /// Check the devices, runtime, models and endpoints
    Doctor {
        /// First recover interrupted calls and finish their transcripts
        #[arg(long)]
        repair: bool,
    },
    /// Print shell completions
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Speech {
    /// The transcription model, such as local-whisper-base [default: as set]
    #[arg(long, value_name = "ID")]
    pub model: Option<String>,
    /// The spoken language, such as en, or auto [default: as set]
    #[arg(long)]
    pub language: Option<String>,
    /// Threads for the speech models
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
}

#[derive(Args)]
pub struct Transcribe {
    #[arg(required = true)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub speech: Speech,
    /// Tell the speakers apart
    #[arg(long)]
    pub speakers: bool,
    /// How many people speak, if that is known; implies --speakers
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=50))]
    pub speaker_count: Option<u8>,
    #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// A line for each utterance
    #[value(alias = "txt")]
    Text,
    /// A line for each file
    Json,
}

#[derive(Args)]
pub struct Listen {
    /// A device, "none", or a file to play as if it were live [default: as set]
    #[arg(long, value_name = "SOURCE")]
    pub mic: Option<String>,
    /// The other side of the call, given like --mic
    #[arg(long, value_name = "SOURCE")]
    pub system: Option<String>,
    /// Play the built-in sample meeting, which is fiction in synthetic voices
    #[arg(long, conflicts_with_all = ["mic", "system", "model", "language"])]
    pub sample: bool,
    /// Record on into an ended meeting
    #[arg(long = "continue", value_name = "ID", conflicts_with = "sample")]
    pub resume: Option<Id>,
    /// Play files this many times faster
    #[arg(long, value_name = "X")]
    pub speed: Option<f64>,
    #[command(flatten)]
    pub speech: Speech,
    /// Print each event as a line of JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Searching {
    #[arg(required = true)]
    pub text: Vec<String>,
    #[arg(long, value_name = "NAME")]
    pub person: Option<String>,
    /// Such as client_sales or general
    #[arg(long = "type", value_name = "TYPE")]
    pub meeting_type: Option<MeetingType>,
    #[arg(long, value_name = "NAME")]
    pub group: Option<String>,
    /// The first day, as YYYY-MM-DD
    #[arg(long, value_name = "DAY")]
    pub from: Option<String>,
    /// The last day
    #[arg(long, value_name = "DAY")]
    pub until: Option<String>,
    #[arg(long)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Edit {
    /// Change the title
    Title { title: String },
    /// File it in a group, or with "" in none
    Group { group: String },
    /// Change a line, by the id that `show --json` gives it
    Line { line: Id, text: String },
    /// Replace whole words throughout, in any case
    Replace { find: String, replacement: String },
    /// Name a speaker
    Rename { from: String, name: String },
    /// Give one speaker's lines to another
    Merge { from: String, into: String },
    /// Tell the speakers apart again
    Speakers {
        #[arg(long, value_name = "N")]
        count: Option<usize>,
    },
    /// Add a note
    Note {
        text: String,
        /// [default: the end]
        #[arg(long, value_name = "SECONDS")]
        at: Option<f64>,
    },
    /// Transcribe the recording again, keeping edits, names and notes
    Transcribe {
        #[arg(long, value_name = "ID")]
        model: Option<String>,
        #[arg(long)]
        language: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum ReviewAction {
    /// List its sections, each with its page
    Sections {
        file: PathBuf,
        #[arg(long)]
        json: bool,
    },
    /// Answer a question from it, with the review model or else with the best excerpt
    Ask {
        file: PathBuf,
        #[arg(required = true)]
        text: Vec<String>,
        #[arg(long)]
        json: bool,
    },
}

#[derive(Subcommand)]
pub enum GlossaryAction {
    /// Add terms
    Add {
        #[arg(required = true)]
        terms: Vec<String>,
    },
    /// Add the terms in a text, CSV or XLSX file
    Import { file: PathBuf },
    /// List the terms
    List,
}

#[derive(Args)]
pub struct Fit {
    /// Judge the stored test against today's settings, without measuring
    #[arg(long)]
    pub last: bool,
    /// Time the speech models on this recording [default: the built-in clip]
    #[arg(long, value_name = "FILE", conflicts_with = "last")]
    pub clip: Option<PathBuf>,
    /// How much slower everything is assumed to run beside a video call, from 1 to 3 [default: as last set, or 1.5]
    #[arg(long, value_name = "X")]
    pub load: Option<f64>,
    /// First look for Ollama, LM Studio, llama.cpp and vLLM on this machine, and add them
    #[arg(long)]
    pub find: bool,
    /// First download a model for Sotto to run itself, such as "Qwen3.5 4B"
    #[arg(long, value_name = "NAME")]
    pub download: Option<String>,
    /// Make the proposed changes
    #[arg(long)]
    pub apply: bool,
    #[arg(long)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum ConfigAction {
    /// Print one setting, or all of them
    Get { key: Option<String> },
    /// Change a setting; agents.all.model sets every text agent's model
    Set { key: String, value: String },
}

#[derive(Subcommand)]
pub enum EndpointAction {
    /// Add a server or change its address; its models become endpoint:NAME:MODEL
    Add {
        name: String,
        url: String,
        /// Confirm moving an endpoint outside your network
        #[arg(long)]
        yes: bool,
    },
    /// List the servers
    List,
    /// Forget a server and its key
    Remove { name: String },
}

#[derive(Subcommand)]
pub enum OfferingsAction {
    /// Add or update offerings from a CSV or XLSX file
    Import { file: PathBuf },
    /// List the offerings
    List {
        #[arg(long)]
        json: bool,
    },
}
