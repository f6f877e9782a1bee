//! The server that guests reach a room through. It listens only while the host shares the room,
//! and everything on it lies behind that room's token.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::{ConnectInfo, FromRequestParts, Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::serve::ListenerExt;
use sotto_protocol::*;
use sotto_providers::{Ledger, locate_address};
use subtle::ConstantTimeEq;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Review;

/// Gives a file of the front end by its path: its media type and its bytes.
pub type Assets = Box<dyn Fn(&str) -> Option<(String, Vec<u8>)> + Send + Sync>;

/// A message of 2,000 characters fits even if each is escaped.
const LARGEST_FRAME: usize = 64 << 10;
const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; font-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub(super) struct Share {
    pub link: String,
    pub qr: Vec<Vec<bool>>,
    _open: DropGuard,
}

pub(super) struct Door {
    pub review: Arc<Review>,
    token: String,
    pub closed: CancellationToken,
}

pub(super) fn secret() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map(|()| hex::encode(bytes))
        .context(ErrorCode::Internal, "No random key could be made")
}

/// Home and office networks come before the ranges that containers favour.
fn own_address(addresses: impl Iterator<Item = IpAddr>) -> Result<IpAddr> {
    let private = addresses.filter_map(|address| match address {
        IpAddr::V4(address) if address.is_private() => Some(address),
        _ => None,
    });
    let best = private.min_by_key(|address| {
        ([192, 10, 172].iter().position(|first| *first == address.octets()[0]), *address)
    });
    best.map(IpAddr::V4).ok_or_else(|| {
        Error::new(ErrorCode::SetupRequired, "This machine is on no local network.")
            .remedy("Connect to one, or name an address in SOTTO_SHARE_ADDRESS.")
    })
}

impl Review {
    pub(super) async fn share(self: &Arc<Self>) -> Result<()> {
        const ATTEMPT: &str = "The review could not be shared";
        self.stop_sharing();
        let found = || {
            own_address(
                sysinfo::Networks::new_with_refreshed_list()
                    .iter()
                    .flat_map(|all| all.values())
                    .flat_map(|network| network.ip_networks())
                    .map(|network| network.addr),
            )
        };
        let address = self.core.share_address.as_ref().map_or_else(found, |typed| {
            typed.parse().context(ErrorCode::Invalid, "SOTTO_SHARE_ADDRESS is not an address")
        })?;
        if locate_address(address) == Location::Cloud {
            return Err(Error::invalid(format!(
                "{address} is not an address on your own network."
            )));
        }
        let bind = |port| tokio::net::TcpListener::bind((address, port));
        let earlier = self.read(|room| room.port).await;
        // The last link's server needs a moment to let go of its port.
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        let listener = match bind(earlier).await {
            Err(_) => bind(0).await,
            bound => bound,
        }
        .context(ErrorCode::ApiError, ATTEMPT)?;
        let place = listener.local_addr().context(ErrorCode::ApiError, ATTEMPT)?;
        self.update(|room| room.port = place.port()).await;
        let door = Arc::new(Door {
            review: self.clone(),
            token: secret()?,
            closed: self.unloaded.child_token(),
        });
        let link = format!("http://{place}/{}/", door.token);
        let code = qrcode::QrCode::new(&link).context(ErrorCode::Internal, ATTEMPT)?;
        let qr = code
            .to_colors()
            .chunks(code.width())
            .map(|row| row.iter().map(|module| module.select(true, false)).collect())
            .collect();
        *self.share.lock() = Some(Share { link, qr, _open: door.closed.clone().drop_guard() });
        let (closed, listener) = (
            door.closed.clone().cancelled_owned(),
            listener.tap_io(|stream| drop(stream.set_nodelay(true))),
        );
        let service = Router::new()
            .fallback(answer)
            .with_state(door)
            .into_make_service_with_connect_info::<SocketAddr>();
        tokio::spawn(axum::serve(listener, service).with_graceful_shutdown(closed).into_future());
        Ok(())
    }

    pub(super) fn stop_sharing(&self) {
        self.share.lock().take();
        self.announce_hosting();
    }

    pub(super) fn book(&self, guest: IpAddr, bytes: usize) {
        self.core.errand(self.id).sent(Transfer {
            destination: guest.to_string(),
            location: locate_address(guest),
            source: "review_guests".into(),
            bytes: bytes as u64,
        });
    }
}

async fn answer(
    State(door): State<Arc<Door>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
) -> Response {
    let (mut parts, guest, review) = (request.into_parts().0, peer.ip(), door.review.clone());
    let path = parts.uri.path().trim_start_matches('/').to_owned();
    let (token, wanted) =
        path.split_once('/').map_or((&*path, None), |(token, wanted)| (token, Some(wanted)));
    if !bool::from(token.as_bytes().ct_eq(door.token.as_bytes()))
        || door.closed.is_cancelled()
        || locate_address(guest) == Location::Cloud
    {
        return StatusCode::NOT_FOUND.into_response();
    }
    let booked = |kind: &str, made: Result<Vec<u8>>| {
        made.ok()
            .inspect(|bytes| review.book(guest, bytes.len()))
            .map(|bytes| (kind.to_owned(), bytes))
    };
    let file = match wanted {
        None => return Redirect::temporary(&format!("/{token}/")).into_response(),
        Some("socket") => {
            let upgrade = WebSocketUpgrade::from_request_parts(&mut parts, &()).await;
            return upgrade
                .map(|upgrade| {
                    upgrade
                        .max_message_size(LARGEST_FRAME)
                        .max_frame_size(LARGEST_FRAME)
                        .on_upgrade(move |socket| super::guests::serve(door, guest, socket))
                })
                .into_response();
        }
        Some("record.pdf") => {
            let _alone = review.drawing.lock().await;
            booked("application/pdf", review.core.review_record(review.id).await)
        }
        Some(wanted) if let Some(page) = wanted.strip_prefix("page/") => {
            booked("image/png", review.page(page.parse().unwrap_or(0)).await)
        }
        Some(wanted) => review
            .core
            .assets
            .get()
            .and_then(|assets| assets(if wanted.is_empty() { "index.html" } else { wanted })),
    };
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    file.map(|(kind, bytes)| (headers, [(header::CONTENT_TYPE, kind)], bytes))
        .ok_or(StatusCode::NOT_FOUND)
        .into_response()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_link_is_on_a_private_address_or_there_is_none() {
        let chosen = |addresses: &[&str]| {
            super::own_address(addresses.iter().map(|address| address.parse().unwrap()))
                .ok()
                .map(|address| address.to_string())
        };
        assert_eq!(
            chosen(&["127.0.0.1", "172.17.0.1", "203.0.113.5", "192.168.1.20"]).unwrap(),
            "192.168.1.20"
        );
        assert_eq!(chosen(&["127.0.0.1", "203.0.113.5", "fe80::1"]), None);
    }
}
