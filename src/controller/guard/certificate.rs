//! The certificate that the next connection gets.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, anyhow, ensure};
use tokio::sync::watch;
use tokio_rustls::rustls::{
    ServerConfig,
    crypto::ring,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

pub type Tls = Arc<ServerConfig>;

pub enum Certificate {
    Folder(Folder),
    Issued(watch::Receiver<Option<Tls>>),
}

impl Certificate {
    pub fn current(&mut self) -> Option<Tls> {
        match self {
            Self::Folder(folder) => Some(folder.current()),
            Self::Issued(latest) => latest.borrow().clone(),
        }
    }
}

/// A certificate and its key. It has no `Debug`, so that it can't be logged.
#[derive(Clone, PartialEq)]
pub struct Pem {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

impl Pem {
    /// A parser's error can quote a line of the key, so none is passed on.
    #[expect(deprecated, reason = "ring is the provider that kube uses")]
    pub fn tls(&self) -> anyhow::Result<Tls> {
        let chain =
            CertificateDer::pem_slice_iter(&self.certificate).collect::<Result<Vec<_>, _>>().unwrap_or_default();
        ensure!(!chain.is_empty(), "tls.crt holds no certificate in PEM");
        let key =
            PrivateKeyDer::from_pem_slice(&self.key).map_err(|_| anyhow!("tls.key holds no unencrypted key in PEM"))?;
        let versions =
            ServerConfig::builder_with_provider(ring::default_provider().into()).with_safe_default_protocol_versions();
        let config = versions?.with_no_client_auth().with_single_cert(chain, key);
        Ok(Arc::new(config.context("tls.crt and tls.key are no usable pair")?))
    }

    fn read(folder: &Path) -> anyhow::Result<Self> {
        let read = |name| fs::read(folder.join(name)).with_context(|| format!("can't read {name}"));
        Ok(Self { certificate: read("tls.crt")?, key: read("tls.key")? })
    }
}

/// It is read for every connection, since those are rare and a mounted Secret changes unannounced.
pub struct Folder {
    path: PathBuf,
    last_read: Option<Pem>,
    last_good: Tls,
}

impl Folder {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let pem = Pem::read(path)?;
        Ok(Self { path: path.into(), last_good: pem.tls()?, last_read: Some(pem) })
    }

    fn current(&mut self) -> Tls {
        let pem = Pem::read(&self.path);
        if pem.as_ref().ok() != self.last_read.as_ref() {
            self.last_read = pem.as_ref().ok().cloned();
            match pem.and_then(|pem| pem.tls()) {
                Ok(tls) => {
                    tracing::info!("the guard has a new certificate");
                    self.last_good = tls;
                }
                // The two files may be changing one after the other.
                Err(error) => tracing::warn!(error = format!("{error:#}"), "the guard keeps its last certificate"),
            }
        }
        self.last_good.clone()
    }
}
