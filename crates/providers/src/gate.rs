//! Privacy First. A [`Pass`] is the only way to an HTTP client that may carry meeting data.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, Method, RequestBuilder, Response};
use sotto_protocol::*;
use tokio::sync::watch;

use crate::address::locate_address;
use crate::routes::Route;

pub type Lookup = Arc<dyn Fn(&str) -> Vec<IpAddr> + Send + Sync>;

/// Told of everything that is sent and counted. It must not block or fail.
pub trait Ledger: Send + Sync {
    fn sent(&self, transfer: Transfer);
    fn used(&self, source: &str, model_id: &str, quantities: Quantities);
}

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// No proxy, and a name must resolve to the user's own addresses alone.
    Private,
    /// A server of the user's while Privacy First is off: no proxy, any address.
    Direct,
    /// Through the system's proxy, if it has one.
    Internet,
}

pub(crate) struct Gate {
    on: watch::Sender<bool>,
    lookup: Option<Lookup>,
    /// One for each reach, so that a connection opened under laxer rules is never reused.
    clients: [OnceLock<Result<Client>>; 3],
}

/// Permission to talk to one destination for one purpose.
pub(crate) struct Pass<'a> {
    pub route: &'a Route,
    source: &'a str,
    ledger: Option<&'a dyn Ledger>,
    client: Client,
    reach: Reach,
    on: watch::Receiver<bool>,
}

impl Gate {
    pub fn new(lookup: Option<Lookup>) -> Self {
        Self { on: watch::Sender::new(true), lookup, clients: Default::default() }
    }

    pub fn switch(&self, on: bool) {
        self.on.send_replace(on);
    }

    pub fn check(&self, route: &Route, source: &str) -> Result<()> {
        if *self.on.borrow() && route.location == Location::Cloud {
            Err(refusal(route, source))
        } else {
            Ok(())
        }
    }

    /// `ledger` is none for requests without meeting data, such as listing models.
    pub fn admit<'a>(
        &self,
        route: &'a Route,
        source: &'a str,
        ledger: Option<&'a dyn Ledger>,
    ) -> Result<Pass<'a>> {
        self.check(route, source)?;
        let by_name =
            matches!(route.base.host(), Some(url::Host::Domain(name)) if name != "localhost");
        let reach = match (crate::locate(&route.base), route.location) {
            (Location::Cloud, _) => Reach::Internet,
            (_, Location::Cloud) => Reach::Direct,
            _ if by_name && !*self.on.borrow() => Reach::Direct,
            _ => Reach::Private,
        };
        let client = self.clients[reach as usize].get_or_init(|| self.build(reach)).clone()?;
        Ok(Pass { route, source, ledger, client, reach, on: self.on.subscribe() })
    }

    fn build(&self, reach: Reach) -> Result<Client> {
        let resolver = Resolver { lookup: self.lookup.clone(), private: reach == Reach::Private };
        let builder = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10))
            .http1_only()
            .dns_resolver(resolver);
        // Self-hosted servers drop idle connections unannounced, and a new one costs nothing nearby.
        let builder = if reach == Reach::Internet {
            builder
        } else {
            builder.no_proxy().pool_max_idle_per_host(0)
        };
        builder.build().context(ErrorCode::ApiError, "Networking could not be set up")
    }
}

fn refusal(route: &Route, source: &str) -> Error {
    let what = if route.model.is_empty() { route.provider.name() } else { &route.model };
    let feature = source_name(source);
    Error::new(
        ErrorCode::PrivacyFirst,
        format!(
            "Privacy First keeps {feature} from using {what}, which runs outside your network."
        ),
    )
    .remedy("Choose a self-hosted model, or turn Privacy First off.")
}

impl Pass<'_> {
    /// Runs `work`, and drops it with its connection the moment Privacy First forbids it.
    pub async fn guard<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut on = self.on.clone();
        tokio::select! {
            biased;
            _ = on.wait_for(|on| *on), if self.reach != Reach::Private => Err(refusal(self.route, self.source)),
            result = work => result,
        }
    }

    pub fn request(&self, method: Method, url: String) -> RequestBuilder {
        self.route.authorise(self.client.request(method, url))
    }

    /// Sends a request whose body is `bytes` long.
    pub async fn send(&self, request: RequestBuilder, bytes: usize) -> Result<Response> {
        /// Counts on drop, because a request that is cancelled has been sent all the same.
        struct Sending<'a>(&'a Pass<'a>, usize);
        impl Drop for Sending<'_> {
            fn drop(&mut self) {
                self.0.count(self.1);
            }
        }
        let mut sending = Sending(self, bytes);
        request.send().await.map_err(|error| {
            if error.is_connect() {
                sending.1 = 0;
            }
            self.unreachable(&error)
        })
    }

    pub fn count(&self, bytes: usize) {
        if let Some(ledger) = self.ledger.filter(|_| bytes > 0) {
            let (destination, location) = (self.route.destination(), self.route.location);
            ledger.sent(Transfer {
                destination,
                location,
                source: self.source.into(),
                bytes: bytes as u64,
            });
        }
    }

    pub fn used(&self, quantities: Quantities) {
        if let Some(ledger) = self.ledger {
            ledger.used(self.source, &self.route.model_id, quantities);
        }
    }

    pub fn unreachable(&self, error: &(dyn std::error::Error + 'static)) -> Error {
        let cause =
            std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
        if cause.is::<OutsideAddress>() {
            return refusal(self.route, self.source);
        }
        let message = format!("{} could not be reached: {cause}.", self.route.destination());
        Error::new(ErrorCode::ApiError, message).remedy(match self.route.location {
            Location::Cloud => "Check the connection.",
            _ => {
                "Check that the server is running, and its address in Settings, under Connections."
            }
        })
    }
}

#[derive(Debug)]
struct OutsideAddress;

impl std::fmt::Display for OutsideAddress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the name resolves to an address outside this network")
    }
}

impl std::error::Error for OutsideAddress {}

/// The connection uses exactly the addresses judged here, so a name cannot change in between.
struct Resolver {
    lookup: Option<Lookup>,
    private: bool,
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (lookup, private) = (self.lookup.clone(), self.private);
        Box::pin(async move {
            let addresses: Vec<SocketAddr> = match lookup {
                Some(lookup) => {
                    lookup(name.as_str()).into_iter().map(|ip| (ip, 0).into()).collect()
                }
                None => tokio::net::lookup_host((name.as_str(), 0)).await?.collect(),
            };
            if private
                && addresses.iter().any(|address| locate_address(address.ip()) == Location::Cloud)
            {
                return Err(OutsideAddress.into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn resolves_privately(addresses: &'static [&str]) -> bool {
        let lookup: Lookup =
            Arc::new(|_| addresses.iter().map(|text| text.parse().unwrap()).collect());
        Resolver { lookup: Some(lookup), private: true }
            .resolve("gpubox".parse().unwrap())
            .await
            .is_ok()
    }

    #[tokio::test]
    async fn a_private_name_must_resolve_to_private_addresses_alone() {
        assert!(resolves_privately(&["192.168.1.4", "fd00::4"]).await);
        assert!(!resolves_privately(&["192.168.1.4", "203.0.113.9"]).await);
    }
}
