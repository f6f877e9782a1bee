//! What this machine has, and what its programs are using.

use std::path::Path;

use sotto_protocol::{Hardware, Machine};
use sysinfo::*;

/// The names of programs that serve text models.
const SERVERS: [&str; 6] = ["llama", "ollama", "lm studio", "lm-studio", "lmstudio", "vllm"];

#[derive(Clone, Copy, Default)]
pub(super) struct Use {
    pub cpu_seconds: f64,
    pub bytes: u64,
}

fn used_by(which: ProcessesToUpdate, wanted: impl Fn(&Process) -> bool) -> Vec<(Pid, Use)> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(
        which,
        true,
        ProcessRefreshKind::nothing().without_tasks().with_cpu().with_memory(),
    );
    let usage = |process: &Process| Use {
        cpu_seconds: process.accumulated_cpu_time() as f64 / 1000.0,
        bytes: process.memory(),
    };
    system
        .processes()
        .values()
        .filter(|process| wanted(process))
        .map(|process| (process.pid(), usage(process)))
        .collect()
}

pub(super) fn own_use() -> Use {
    let own = [Pid::from_u32(std::process::id())];
    used_by(ProcessesToUpdate::Some(&own), |_| true)
        .first()
        .map(|(_, used)| *used)
        .unwrap_or_default()
}

pub(super) fn servers() -> Vec<(Pid, Use)> {
    used_by(ProcessesToUpdate::All, |process| {
        SERVERS.iter().any(|name| process.name().to_string_lossy().to_lowercase().contains(name))
    })
}

/// The server that has worked most since `before`, with the processor time that it took.
pub(super) fn busiest_server(before: &[(Pid, Use)]) -> Option<Use> {
    let since = |(pid, now): (Pid, Use)| {
        let earlier = before
            .iter()
            .find(|(known, _)| *known == pid)
            .map_or(0.0, |(_, used)| used.cpu_seconds);
        Use { cpu_seconds: now.cpu_seconds - earlier, ..now }
    };
    servers()
        .into_iter()
        .map(since)
        .filter(|used| used.cpu_seconds > 0.0)
        .max_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds))
}

pub(super) fn describe(models: &Path) -> Machine {
    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::nothing().with_ram());
    let Ok(system) = System::new_with_specifics(wanted) else { return Machine::default() };
    let disks = Disks::new_with_refreshed_list_specifics(DiskRefreshKind::nothing().with_storage());
    let disk = disks
        .iter()
        .flatten()
        .filter(|disk| models.starts_with(disk.mount_point()))
        .max_by_key(|disk| disk.mount_point().as_os_str().len());
    // What Sotto and the servers hold already is counted among a call's demands, so it is not gone.
    let held = own_use().bytes + servers().iter().map(|(_, used)| used.bytes).sum::<u64>();
    let memory_bytes = system
        .cgroup_limits()
        .map_or(u64::MAX, |limits| limits.total_memory)
        .min(system.total_memory());
    Machine {
        hardware: Hardware {
            processor: system
                .cpus()
                .first()
                .map(|cpu| cpu.brand().trim().to_owned())
                .unwrap_or_default(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            backend: "cpu".into(),
        },
        memory_bytes,
        usable_bytes: (memory_bytes > 0)
            .then(|| memory_bytes.min(system.available_memory() + held)),
        free_disk_bytes: disk.map_or(0, Disk::available_space),
    }
}
