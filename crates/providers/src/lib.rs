//! The only crate that connects out. Meeting data leaves through [`gate`] or not at all.

mod address;
mod catalogue;
mod download;
mod failure;
mod gate;
mod keys;
pub mod registry;
mod routes;
mod runtime;
mod server;
mod speech;
mod text;

use std::collections::HashMap;
use std::sync::Arc;

pub use address::{locate, parse_url};
pub use download::{Download, sha256, verify};
pub use gate::{Ledger, Lookup};
pub use keys::Keys;
use parking_lot::Mutex;
pub use runtime::install_runtime;
use sotto_protocol::{Cloud, Endpoint, Location};
pub use speech::{LiveInput, LiveOutput};

/// What differs between the real world and a test.
#[derive(Clone, Default)]
pub struct Network {
    /// Replaces the system's resolver.
    pub lookup: Option<Lookup>,
    /// Replaces a cloud's base URL. It still counts as that cloud.
    pub cloud_urls: HashMap<Cloud, String>,
}

/// Every model that does not run inside Sotto.
pub struct Providers {
    gate: gate::Gate,
    keys: Keys,
    cloud_urls: HashMap<Cloud, String>,
    endpoints: Mutex<Vec<Endpoint>>,
    /// What has been learnt about each server, by its URL.
    servers: Mutex<HashMap<String, Arc<server::Server>>>,
    /// Where models turned out to run when their provider listed them.
    listed: Mutex<HashMap<String, (sotto_protocol::Provider, Location)>>,
}

impl Providers {
    /// Starts with Privacy First on.
    pub fn new(network: Network, keys: Keys) -> Self {
        Self {
            gate: gate::Gate::new(network.lookup),
            keys,
            cloud_urls: network.cloud_urls,
            endpoints: Mutex::default(),
            servers: Mutex::default(),
            listed: Mutex::default(),
        }
    }

    /// Switching it on also ends every request and stream that it would not have allowed.
    pub fn set_privacy_first(&self, on: bool) {
        self.gate.switch(on);
    }

    pub fn set_endpoints(&self, endpoints: Vec<Endpoint>) {
        *self.endpoints.lock() = endpoints;
    }

    pub fn keys(&self) -> &Keys {
        &self.keys
    }
}
