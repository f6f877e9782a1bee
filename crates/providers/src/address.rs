//! Which addresses count as the user's own. Nothing here connects or resolves.

use std::net::IpAddr;

use sotto_protocol::{Error, Location, Result};
use url::{Host, Url};

const PRIVATE_SUFFIXES: [&str; 5] = [".localhost", ".local", ".internal", ".lan", ".home.arpa"];

/// Reads a server's address as people type it, and gives its API base without a final slash.
pub fn parse_url(typed: &str) -> Result<Url> {
    let typed = typed.trim();
    let with_scheme =
        if typed.contains("://") { typed.to_owned() } else { format!("http://{typed}") };
    let url = Url::parse(&with_scheme).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| {
        Error::invalid("That is not an http or https address.")
            .remedy("It looks like http://localhost:11434.")
    })?;
    if url.password().is_some() || !url.username().is_empty() || url.query().is_some() {
        return Err(Error::invalid("An address may not hold a password or a query.")
            .remedy("Give the key separately, so that it goes to the keyring."));
    }
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    url.set_path(if path.is_empty() { "/v1" } else { &path });
    url.set_fragment(None);
    Ok(url)
}

/// Where a URL points, judged by its host alone. The URL parser has already turned integer,
/// hex and octal spellings into the addresses that they denote.
pub fn locate(url: &Url) -> Location {
    match url.host() {
        Some(Host::Ipv4(address)) => locate_address(address.into()),
        Some(Host::Ipv6(address)) => locate_address(address.into()),
        Some(Host::Domain(name)) => match name.trim_end_matches('.') {
            "localhost" => Location::Device,
            name if !name.contains('.') => Location::OnPrem,
            name if PRIVATE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)) => {
                Location::OnPrem
            }
            _ => Location::Cloud,
        },
        None => Location::Cloud,
    }
}

pub fn locate_address(address: IpAddr) -> Location {
    match address.to_canonical() {
        address if address.is_loopback() => Location::Device,
        IpAddr::V4(v4) if v4.is_private() || v4.is_link_local() => Location::OnPrem,
        IpAddr::V6(v6) if v6.is_unique_local() || v6.is_unicast_link_local() => Location::OnPrem,
        _ => Location::Cloud,
    }
}

/// Ollama forwards a model to its cloud when the tag is `cloud` or ends in `-cloud`.
pub(crate) fn has_cloud_tag(model: &str) -> bool {
    let tag = model.rsplit_once(':').map(|(_, tag)| tag.trim().to_lowercase());
    tag.is_some_and(|tag| tag == "cloud" || tag.ends_with("-cloud"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_are_judged_by_the_address_they_denote() {
        let own = "127.0.0.1 127.9.9.9 localhost LOCALHOST. [::1] 2130706433 0x7f.1 0177.0.0.1 10.1.2.3 \
            172.16.0.1 172.31.255.255 192.168.1.4 169.254.3.3 [fd12::1] [fe80::1] [::ffff:10.0.0.1] \
            gpubox a.localhost nas.local llm.corp.internal box.lan x.home.arpa";
        let foreign = "8.8.8.8 134744072 0x08080808 010.010.010.010 [::ffff:8.8.8.8] 172.32.0.1 \
            100.64.0.1 0.0.0.0 [2001:db8::1] example.com localhost.example.com 10.0.0.1.example.com mylan.plan";
        for (hosts, is_cloud) in [(own, false), (foreign, true)] {
            for host in hosts.split_whitespace() {
                let location = locate(&parse_url(&format!("http://{host}:80")).unwrap());
                assert_eq!(location == Location::Cloud, is_cloud, "{host}");
            }
        }
    }

    #[test]
    fn an_address_reads_the_same_however_it_is_typed() {
        for typed in [
            " localhost:1234",
            "HTTP://LocalHost:1234/",
            "localhost:1234/v1/",
            "http://localhost:1234/v1/chat/completions",
        ] {
            assert_eq!(parse_url(typed).unwrap().as_str(), "http://localhost:1234/v1");
        }
        for typed in
            ["", "ftp://box", "file:///etc", "http://localhost@example.com", "box/v1?key=k"]
        {
            assert!(parse_url(typed).is_err(), "{typed}");
        }
    }

    #[test]
    fn ollama_cloud_tags_are_recognised_in_any_case() {
        assert!(["big:cloud", "big:120b-CLOUD"].into_iter().all(has_cloud_tag));
        assert!(!["cloud", "cloud:7b", "my-cloud", "big:cloudy"].into_iter().any(has_cloud_tag));
    }
}
