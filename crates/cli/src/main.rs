//! `sotto`: the core's commands in a terminal. Results go to stdout, all else to stderr.

// These macros panic when their stream is closed or its disk is full.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod advice;
mod arguments;
mod configure;
mod edit;
mod fit;
mod library;
mod listen;
mod mcp;
mod output;
mod review;
mod setup;
mod transcribe;
mod transfer;

use std::process::ExitCode;

use arguments::{Arguments, Verb};
use clap::{CommandFactory, Parser};
use sotto_core::{Core, Options, Paths};
use sotto_protocol::*;

#[tokio::main]
async fn main() -> ExitCode {
    match run(Arguments::parse().verb).await {
        Ok(code) => code,
        Err(error) => {
            output::complain(&error);
            ExitCode::from(if error.code == ErrorCode::Invalid { 2 } else { 1 })
        }
    }
}

async fn run(verb: Verb) -> Result<ExitCode> {
    if let Verb::Completions { shell } = verb {
        clap_complete::generate(shell, &mut Arguments::command(), "sotto", &mut std::io::stdout());
        return Ok(ExitCode::SUCCESS);
    }
    let mut options = Options::new(Paths::from_environment()?);
    options.threads = match &verb {
        // Nobody is on a video call beside a file.
        Verb::Transcribe(transcribe) => {
            transcribe.speech.threads.or(std::thread::available_parallelism().ok())
        }
        Verb::Import { .. } | Verb::Edit { .. } | Verb::Review(_) => {
            std::thread::available_parallelism().ok()
        }
        Verb::Listen(listen) => listen.speech.threads,
        _ => None,
    }
    .map(usize::from);
    sotto_core::start_logging(&options.paths);
    let core = &Core::open(options).await?;
    core.handle(GetSnapshot {}).await?.recovery.iter().for_each(output::warn);
    let records =
        matches!(verb, Verb::Listen(_) | Verb::Import { .. } | Verb::Doctor { repair: true });
    let succeeded = match verb {
        Verb::Import { files } => Ok(transfer::import(core, files).await),
        Verb::Transcribe(arguments) => transcribe::run(core, arguments).await,
        Verb::Doctor { repair } => setup::doctor(core, repair).await,
        verb => dispatch(core, verb).await.map(|()| true),
    };
    core.settle().await;
    if records {
        core.handle(Tidy {}).await.err().iter().for_each(output::warn);
    }
    let succeeded = succeeded?;
    output::all_was_said()?;
    Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The commands that either succeed whole or fail with one error.
async fn dispatch(core: &Core, verb: Verb) -> Result<()> {
    match verb {
        Verb::Setup { runtime_only: true, .. } => core.install_runtime().await.map(drop),
        Verb::Setup { models, from, .. } => setup::install(core, models, from).await,
        Verb::Listen(arguments) => listen::run(core, arguments).await,
        Verb::List { json } => library::list(core, json).await,
        Verb::Show { id, json } => library::show(core, id, json).await,
        Verb::Analyze { id, json } => advice::analyze(core, id, json).await,
        Verb::Brief { id, language, json } => advice::brief(core, id, language, json).await,
        Verb::Ask { id, text, json } => advice::ask(core, id, text.join(" "), json).await,
        Verb::Search(arguments) => library::search(core, arguments).await,
        Verb::Actions { json } => library::actions(core, json).await,
        Verb::Delete { id } => core.handle(DeleteMeeting { id }).await,
        Verb::Edit { id, edit } => edit::run(core, id, edit).await,
        Verb::Play { id, from, speed } => edit::play(core, id, from, speed).await,
        Verb::Export { id, format, output } => transfer::export(core, id, &format, output).await,
        Verb::Storage { json } => transfer::storage(core, json).await,
        Verb::Backup { file } => core.handle(BackUpLibrary { path: file }).await,
        Verb::Restore { file, yes } => transfer::restore(core, file, yes).await,
        Verb::Glossary(action) => configure::glossary(core, action).await,
        Verb::Review(action) => review::run(core, action).await,
        Verb::Mcp => mcp::serve(core).await,
        Verb::Fit(arguments) => fit::run(core, arguments).await,
        Verb::Config(action) => configure::config(core, action).await,
        Verb::Endpoint(action) => configure::endpoint(core, action).await,
        Verb::Offerings(action) => configure::offerings(core, action).await,
        Verb::Transcribe(_)
        | Verb::Import { .. }
        | Verb::Doctor { .. }
        | Verb::Completions { .. } => {
            unreachable!("handled by run")
        }
    }
}
