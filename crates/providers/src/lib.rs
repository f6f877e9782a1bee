//! The only crate that connects out. Meeting data leaves through [`gate`] or not at all.

mod address;
mod catalogue;
mod discovery;
mod download;
mod failure;
mod gate;
mod keys;
mod managed;
pub mod registry;
mod routes;
mod runtime;
mod server;
mod speech;
mod text;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use address::{locate, locate_address, parse_url};
pub use download::{Download, sha256, verify};
pub use gate::{Ledger, Lookup};
pub use keys::Keys;
pub use managed::find_llama_server;
use parking_lot::Mutex;
pub use runtime::install_runtime;
use sotto_protocol::{Cloud, Endpoint, Location};
pub use speech::{LiveInput, LiveOutput};

/// What differs between the real world and a test.
#[derive(Clone)]
pub struct Network {
    /// Replaces the system's resolver.
    pub lookup: Option<Lookup>,
    /// Replaces a cloud's base URL. It still counts as that cloud.
    pub cloud_urls: HashMap<Cloud, String>,
    /// Where model servers are looked for, each with the name that it would get.
    pub local_ports: Vec<(&'static str, u16)>,
    /// How long Sotto's own model server stays loaded without a request.
    pub unload_after: Duration,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            lookup: None,
            cloud_urls: HashMap::new(),
            local_ports: discovery::USUAL_PORTS.into(),
            unload_after: Duration::from_secs(600),
        }
    }
}

/// Every model that does not run inside Sotto.
pub struct Providers {
    gate: gate::Gate,
    keys: Keys,
    cloud_urls: HashMap<Cloud, String>,
    local_ports: Vec<(&'static str, u16)>,
    managed: managed::Managed,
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
            local_ports: network.local_ports,
            managed: managed::Managed::new(network.unload_after),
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

    /// The GGUF file that the managed endpoint serves.
    pub fn set_managed_model(&self, file: Option<PathBuf>) {
        self.managed.set_file(file);
    }

    pub fn keys(&self) -> &Keys {
        &self.keys
    }
}
