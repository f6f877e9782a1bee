//! Which other program is listening to a microphone. Only PulseAudio and PipeWire are asked.

/// None if there is none, or if it cannot be known.
#[cfg(target_os = "linux")]
pub fn microphone_user() -> Option<String> {
    use std::io::BufReader;
    use std::os::unix::net::UnixStream;

    use pulseaudio::protocol::{self, Command, CommandReply, MAX_VERSION, Prop};

    fn ask<Reply: CommandReply>(
        server: &mut BufReader<UnixStream>,
        command: Command,
        version: u16,
    ) -> Option<Reply> {
        protocol::write_command_message(server.get_mut(), 0, &command, version).ok()?;
        Some(protocol::read_reply_message(server, version).ok()?.1)
    }

    let server =
        &mut BufReader::new(UnixStream::connect(pulseaudio::socket_path_from_env()?).ok()?);
    server.get_ref().set_read_timeout(Some(std::time::Duration::from_secs(2))).ok()?;
    let cookie = pulseaudio::cookie_path_from_env()
        .and_then(|path| std::fs::read(path).ok())
        .unwrap_or_default();
    let greeting = protocol::AuthParams {
        version: MAX_VERSION,
        supports_shm: false,
        supports_memfd: false,
        cookie,
    };
    let version = ask::<protocol::AuthReply>(server, Command::Auth(greeting), MAX_VERSION)?
        .version
        .min(MAX_VERSION);
    ask::<protocol::SetClientNameReply>(
        server,
        Command::SetClientName(protocol::Props::new()),
        version,
    )?;
    let sources: protocol::SourceInfoList = ask(server, Command::GetSourceInfoList, version)?;
    let streams: protocol::SourceOutputInfoList =
        ask(server, Command::GetSourceOutputInfoList, version)?;
    let on_microphone = |index| {
        sources.iter().any(|source| source.index == index && source.monitor_of_sink_index.is_none())
    };
    // A mixer's level meter reads only peaks, and is no call.
    let listening = streams.iter().filter(|stream| {
        stream.client_index.is_some()
            && !stream.corked
            && on_microphone(stream.source_index)
            && stream.resample_method.as_deref() != Some(c"peaks")
    });
    let names = listening.filter_map(|stream| {
        Some(
            String::from_utf8_lossy(stream.props.get(Prop::ApplicationName)?)
                .trim_end_matches('\0')
                .to_owned(),
        )
    });
    // cpal names Sotto's own streams after itself.
    names.into_iter().find(|name| !name.starts_with("cpal"))
}

#[cfg(not(target_os = "linux"))]
pub fn microphone_user() -> Option<String> {
    None
}
