//! Lets requests into a self-hosted server by urgency, as many at a time as it has slots.

use std::collections::BTreeSet;
use std::sync::Arc;

use sotto_protocol::Urgency;
use tokio::sync::watch;

type Ticket = (Urgency, u64);

#[derive(Default)]
struct State {
    slots: usize,
    running: usize,
    issued: u64,
    waiting: BTreeSet<Ticket>,
}

#[derive(Default)]
pub(crate) struct Queue(watch::Sender<State>);

/// A place in the queue, then a slot. Dropping it gives up either.
pub(crate) struct Turn {
    queue: Arc<Queue>,
    ticket: Ticket,
}

impl Queue {
    pub fn set_slots(&self, slots: usize) {
        self.0.send_modify(|state| state.slots = slots);
    }

    pub async fn wait(self: &Arc<Self>, urgency: Urgency) -> Turn {
        let mut turn = Turn { queue: self.clone(), ticket: (urgency, 0) };
        self.0.send_modify(|state| {
            state.issued += 1;
            turn.ticket.1 = state.issued;
            state.waiting.insert(turn.ticket);
        });
        let mut changes = self.0.subscribe();
        let admit = |state: &mut State| {
            let admitted =
                state.running < state.slots.max(1) && state.waiting.first() == Some(&turn.ticket);
            if admitted {
                state.waiting.pop_first();
                state.running += 1;
            }
            admitted
        };
        while !self.0.send_if_modified(admit) {
            let _ = changes.changed().await;
        }
        turn
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.queue.0.send_modify(|state| {
            if !state.waiting.remove(&self.ticket) {
                state.running -= 1;
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_most_urgent_waiting_request_goes_next() {
        use Urgency::*;
        let (queue, order) = (Arc::new(Queue::default()), parking_lot::Mutex::new(Vec::new()));
        let request = async |urgency| {
            let _turn = queue.wait(urgency).await;
            order.lock().push(urgency);
            tokio::time::sleep(Duration::from_secs(5)).await;
        };
        let abandoned = tokio::time::timeout(Duration::from_secs(1), request(Ask));
        let requests = futures::future::join_all(
            [Background, Background, Analyst, Signals, Objection, Ask].map(request),
        );
        let _ = futures::future::join(requests, abandoned).await;
        assert_eq!(*order.lock(), [Background, Ask, Objection, Signals, Analyst, Background]);
    }
}
