//! A PulseAudio server of the test's own, with a virtual microphone and loudspeaker.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use sotto_protocol::Track;

use crate::{Process, Sandbox, eventually};

pub struct SoundServer {
    socket: PathBuf,
    server: Option<Process>,
}

impl SoundServer {
    pub async fn start(sandbox: &mut Sandbox) -> Self {
        let mut sound = Self { socket: sandbox.file("pulse.socket"), server: None };
        sandbox.set_variable("PULSE_SERVER", format!("unix:{}", sound.socket.display()));
        // Clients must send a cookie, even to a server that accepts any.
        std::fs::write(sandbox.file("pulse.cookie"), [0; 256]).unwrap();
        sandbox.set_variable("PULSE_COOKIE", sandbox.file("pulse.cookie"));
        sound.restart().await;
        sound
    }

    pub fn stop(&mut self) {
        self.server = None;
        let _ = std::fs::remove_file(&self.socket);
    }

    pub async fn restart(&mut self) {
        self.stop();
        let mut server = self.command("pulseaudio");
        server
            .args(["-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"])
            .stderr(Stdio::null());
        for module in [
            // Without norewinds a null sink holds up to two seconds back.
            "module-null-sink sink_name=far norewinds=1 sink_properties=device.description=Loudspeaker",
            "module-null-sink sink_name=near norewinds=1",
            &format!(
                "module-native-protocol-unix auth-anonymous=1 socket={}",
                self.socket.display()
            ),
        ] {
            server.args(["-L", module]);
        }
        self.server = Some(Process::start(&mut server));
        eventually("PulseAudio", async || self.control(&["set-default-sink", "far"]).then_some(()))
            .await;
        self.plug_in_microphone(44_100);
    }

    pub fn plug_in_microphone(&self, rate: u32) {
        let settings = format!(
            "master=near.monitor source_name=mic rate={rate} source_properties=device.description=Microphone"
        );
        assert!(self.control(&["load-module", "module-remap-source", &settings]));
    }

    pub fn unplug_microphone(&self) {
        assert!(self.control(&["unload-module", "module-remap-source"]));
    }

    /// Starts speaking a file into one side of the call.
    pub fn play(&self, track: Track, file: &str) -> Process {
        let sink = if track == Track::Mic { "near" } else { "far" };
        Process::start(self.command("paplay").args(["--latency-msec=100", "-d", sink, file]))
    }

    /// Another program, which listens to the microphone.
    pub fn start_video_call(&self) -> Process {
        Process::start(
            self.command("parec")
                .args(["-d", "mic", "--client-name=Video call"])
                .stdout(Stdio::null()),
        )
    }

    pub fn control(&self, arguments: &[&str]) -> bool {
        self.command("pactl").args(arguments).output().unwrap().status.success()
    }

    fn command(&self, program: &str) -> Command {
        let (mut command, folder) = (Command::new(program), self.socket.parent().unwrap());
        command
            .env("PULSE_SERVER", format!("unix:{}", self.socket.display()))
            .env("HOME", folder)
            .env("XDG_RUNTIME_DIR", folder);
        command.env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
        command
    }
}
