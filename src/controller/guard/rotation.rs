//! The guard's own certificates, as its Secret holds them. Pure, but for making keys.
//!
//! Each is self-signed, and is in turn the next, the current and the previous one. The API server trusts all three. So
//! it knows a certificate long before that is served, and a replica that lags behind a renewal is still trusted.

use std::collections::BTreeSet;

use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::jiff::{SignedDuration, Timestamp, tz::TimeZone};
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair, date_time_ymd};
use serde_json::{Value, json};

use super::certificate::Pem;

const DAY: SignedDuration = SignedDuration::from_hours(24);
/// From one renewal to the next.
const PERIOD: SignedDuration = SignedDuration::from_hours(90 * 24);
/// A certificate is needed for two periods. The rest is for a controller that was stopped when a renewal was due.
const PERIODS_VALID: i32 = 5;

#[derive(Clone, PartialEq)]
pub struct Certificates {
    previous: Vec<u8>,
    pub current: Pem,
    next: Pem,
    next_expires: Timestamp,
    pub renew_at: Timestamp,
    hosts: BTreeSet<String>,
}

impl Certificates {
    /// What should be stored now, which mostly is what was.
    pub fn due(stored: Option<Self>, hosts: &BTreeSet<String>, now: Timestamp) -> Result<Self, rcgen::Error> {
        let usable = stored.filter(|ring| ring.hosts == *hosts && ring.next_expires > now + 2 * PERIOD);
        let (previous, current) = match usable {
            Some(ring) if now < ring.renew_at => return Ok(ring),
            Some(ring) => (ring.current.certificate, ring.next),
            None => (Vec::new(), issue(hosts, now)?),
        };
        let next = issue(hosts, now)?;
        let next_expires = now + PERIODS_VALID * PERIOD;
        Ok(Self { previous, current, next, next_expires, renew_at: now + PERIOD, hosts: hosts.clone() })
    }

    /// In base64, as `caBundle` takes it.
    pub fn bundle(&self) -> String {
        BASE64_STANDARD.encode([&self.previous[..], &self.current.certificate, &self.next.certificate].concat())
    }

    /// `None` if a Secret's `data` is empty or damaged.
    pub fn from_data(data: &Value) -> Option<Self> {
        let bytes = |key: &str| BASE64_STANDARD.decode(data[key].as_str()?).ok();
        let text = |key: &str| String::from_utf8(bytes(key)?).ok();
        let pem = |stem: &str| {
            let pem = Pem { certificate: bytes(&format!("{stem}.crt"))?, key: bytes(&format!("{stem}.key"))? };
            pem.tls().is_ok().then_some(pem)
        };
        Some(Self {
            previous: bytes("previous.crt").unwrap_or_default(),
            current: pem("tls")?,
            next: pem("next")?,
            next_expires: text("next-expires")?.trim().parse().ok()?,
            renew_at: text("renew-at")?.trim().parse().ok()?,
            hosts: text("hosts")?.split_whitespace().map(Into::into).collect(),
        })
    }

    pub fn to_data(&self) -> Value {
        let encode = |bytes: &[u8]| BASE64_STANDARD.encode(bytes);
        json!({
            "previous.crt": encode(&self.previous),
            "tls.crt": encode(&self.current.certificate),
            "tls.key": encode(&self.current.key),
            "next.crt": encode(&self.next.certificate),
            "next.key": encode(&self.next.key),
            "next-expires": encode(self.next_expires.to_string().as_bytes()),
            "renew-at": encode(self.renew_at.to_string().as_bytes()),
            "hosts": encode(Vec::from_iter(self.hosts.iter().cloned()).join(" ").as_bytes()),
        })
    }
}

fn issue(hosts: &BTreeSet<String>, now: Timestamp) -> Result<Pem, rcgen::Error> {
    let midnight = |time: Timestamp| {
        let date = time.to_zoned(TimeZone::UTC).date();
        date_time_ymd(date.year().into(), date.month() as u8, date.day() as u8)
    };
    let mut params = CertificateParams::new(Vec::from_iter(hosts.iter().cloned()))?;
    // The API server's clock may be behind.
    params.not_before = midnight(now - DAY);
    params.not_after = midnight(now + PERIODS_VALID * PERIOD + DAY);
    params.distinguished_name.push(DnType::CommonName, "kube-ownership guard");
    params.extended_key_usages.push(ExtendedKeyUsagePurpose::ServerAuth);
    let key = KeyPair::generate()?;
    Ok(Pem { certificate: params.self_signed(&key)?.pem().into(), key: key.serialize_pem().into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Timestamp = Timestamp::constant(1_800_000_000, 0);

    fn due(stored: Option<&Certificates>, host: &str, periods: i32) -> Certificates {
        let stored = stored.and_then(|ring| Certificates::from_data(&ring.to_data()));
        Certificates::due(stored, &[host.to_owned()].into(), START + periods * PERIOD).unwrap()
    }

    fn trusts(ring: &Certificates, served: &Pem) -> bool {
        let bundle = String::from_utf8(BASE64_STANDARD.decode(ring.bundle()).unwrap()).unwrap();
        bundle.contains(str::from_utf8(&served.certificate).unwrap())
    }

    #[test]
    fn it_stays_as_it_is_until_it_is_due() {
        let first = due(None, "guard.svc", 0);
        assert!(due(Some(&first), "guard.svc", 0) == first);
    }

    #[rstest::rstest]
    fn across_a_renewal_either_bundle_trusts_either_certificate(#[values(1, 2)] periods: i32) {
        let old = due(None, "guard.svc", 0);
        let new = due(Some(&old), "guard.svc", periods);
        assert!(new.current != old.current && trusts(&old, &new.current) && trusts(&new, &old.current));
    }

    #[rstest::rstest]
    #[case::another_host("other.svc", 0)]
    #[case::long_overdue("guard.svc", 4)]
    fn it_starts_afresh_if_the_next_certificate_would_not_do(#[case] host: &str, #[case] periods: i32) {
        let old = due(None, "guard.svc", 0);
        assert!(!trusts(&old, &due(Some(&old), host, periods).current));
    }
}
