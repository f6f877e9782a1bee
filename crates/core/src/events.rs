use parking_lot::Mutex;
use sotto_protocol::{Envelope, Error, Event, Snapshot};
use tokio::sync::broadcast;

/// Numbers events and keeps the snapshot in step with them. A listener that falls further
/// behind than the channel holds sees a gap in the numbers, and asks for a snapshot.
pub(crate) struct Events {
    snapshot: Mutex<Snapshot>,
    sender: broadcast::Sender<Envelope>,
}

impl Events {
    pub fn new(recovery: Option<Error>) -> Self {
        Self {
            snapshot: Snapshot { recovery, ..Snapshot::default() }.into(),
            sender: broadcast::Sender::new(4096),
        }
    }

    pub fn emit(&self, event: Event) {
        let mut snapshot = self.snapshot.lock();
        snapshot.seq += 1;
        snapshot.apply(&event);
        let _ = self.sender.send(Envelope { seq: snapshot.seq, event });
    }

    pub fn read<T>(&self, look: impl FnOnce(&Snapshot) -> T) -> T {
        look(&self.snapshot.lock())
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Envelope> {
        self.sender.subscribe()
    }
}
