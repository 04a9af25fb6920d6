//! Which objects to ask for, and paging through them.

use std::{
    pin::{Pin, pin},
    time::Duration,
};

use futures::{
    FutureExt,
    future::{BoxFuture, Either, MaybeDone, maybe_done, select},
};
use http::{header, request::Builder};

use super::{
    Connection, ReadError,
    connection::{ResponseBody, request},
    framing::ListFramer,
    lean_client::SharesConnection,
};
use crate::{
    index::Index,
    model::{ObjectId, WatchKey, text::is_namespace_name},
};

/// A list or watch of one resource, with its selectors.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// `/api/v1` or `/apis/GROUP/VERSION`.
    prefix: String,
    plural: String,
    pub namespaced: bool,
    in_full: bool,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub labels: Option<String>,
    /// A field selector besides the name's.
    pub fields: Option<String>,
    pub page_size: u32,
    /// A watcher's list closes its connection. A watch that took it over would keep its grown buffer.
    is_by_watcher: bool,
    /// Answered from the server's cache, which may be a moment behind. To find one name in all namespaces otherwise,
    /// etcd would send the server every object of the kind, with its data.
    pub is_from_cache: bool,
}

impl Query {
    /// Large pages are cheaper for the server than small ones, as long as the objects are small.
    const METADATA_PAGE: u32 = 5000;
    pub const SMALL_PAGE: u32 = 500;

    /// It asks for metadata alone.
    pub fn new(group: &str, version: &str, plural: &str, namespaced: bool) -> Self {
        let prefix = if group.is_empty() { format!("/api/{version}") } else { format!("/apis/{group}/{version}") };
        Self {
            prefix,
            plural: plural.into(),
            namespaced,
            in_full: false,
            namespace: None,
            name: None,
            labels: None,
            fields: None,
            page_size: Self::METADATA_PAGE,
            is_by_watcher: false,
            is_from_cache: false,
        }
    }

    /// `None` if the catalog doesn't say how to list it.
    pub fn of(index: &Index, WatchKey { at, name, is_whole }: &WatchKey) -> Option<Self> {
        let info = index.catalog(&at.cluster).kinds.get(&at.kind).filter(|info| info.gap().is_none())?;
        let query = Self::new(at.kind.group(), info.watched_version.as_ref()?, &info.plural, info.namespaced);
        let query = if *is_whole { query.in_full() } else { query };
        Some(Self { is_from_cache: name.is_some(), name: name.as_deref().map(Into::into), ..query })
    }

    /// The list that holds one object, whole. It needs no more rights than the watches do.
    pub fn whole_object(index: &Index, id: &ObjectId) -> Option<Self> {
        let query = Self::of(index, &WatchKey { at: id.at().clone(), name: Some(id.name().into()), is_whole: true })?;
        let namespace = (!id.namespace().is_empty()).then(|| id.namespace().to_string());
        Some(Self { namespace, is_from_cache: false, ..query }).filter(Self::is_possible)
    }

    pub(super) fn by_watcher(self) -> Self {
        Self { is_by_watcher: true, ..self }
    }

    pub fn in_full(self) -> Self {
        Self { in_full: true, page_size: Self::SMALL_PAGE, ..self }
    }

    pub fn metadata_only(self) -> Self {
        Self { in_full: false, page_size: Self::METADATA_PAGE, ..self }
    }

    pub fn path(&self) -> String {
        match &self.namespace {
            Some(namespace) if self.namespaced => format!("{}/namespaces/{namespace}/{}", self.prefix, self.plural),
            _ => format!("{}/{}", self.prefix, self.plural),
        }
    }

    /// Whether the namespace and name are ones that an object can have. Those from a label or a list may be any text.
    pub fn is_possible(&self) -> bool {
        let is_segment =
            |text: &String| !text.contains(['/', '%']) && text != "." && text != ".." && text.len() <= 8192;
        self.namespace.as_deref().is_none_or(is_namespace_name) && self.name.as_ref().is_none_or(is_segment)
    }

    fn request(&self, form: &str, parameters: &[(&str, &str)]) -> Builder {
        let escaped = |name: &String| name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        let fields = self.name.as_ref().map(|name| format!("metadata.name={}", escaped(name)));
        let fields = fields.into_iter().chain(self.fields.clone()).reduce(|name, other| format!("{name},{other}"));
        let selectors = [("fieldSelector", fields.as_deref()), ("labelSelector", self.labels.as_deref())];
        let selectors = selectors.into_iter().filter_map(|(key, value)| Some((key, value?)));
        let given = parameters.iter().copied().filter(|(_, value)| !value.is_empty()).chain(selectors);
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
        let metadata = format!("application/json;as={form};g=meta.k8s.io;v=v1,application/json");
        let accept = if self.in_full { "application/json" } else { &metadata };
        request(&format!("{}?{query}", self.path()), accept)
    }

    /// A list, consistent unless it `is_from_cache`, given to `each` item by item. Returns its resourceVersion.
    pub async fn list(&self, connection: &Connection, mut each: impl FnMut(&[u8])) -> Result<String, ReadError> {
        let mut pager = Pager::new(self, connection);
        loop {
            if let Some(version) = pager.advance(&mut each).await? {
                return Ok(version);
            }
        }
    }

    /// The first page has an empty token.
    async fn open_page(&self, connection: &Connection, token: &str) -> Result<ResponseBody, ReadError> {
        let version = if self.is_from_cache && token.is_empty() { "0" } else { "" };
        // Some servers ask etcd for the first page and their cache for the others, which costs them a tenth as much.
        let limit = if token.is_empty() { self.page_size.min(Self::SMALL_PAGE) } else { self.page_size };
        let parameters = [("limit", &*limit.to_string()), ("continue", token), ("resourceVersion", version)];
        let mut request = self.request("PartialObjectMetadataList", &parameters);
        if self.is_by_watcher {
            request = request.header(header::CONNECTION, "close");
        }
        connection.open(request).await
    }

    /// Asks for a single item, to learn whether the list can be read and what the server's resourceVersion is now.
    pub async fn probe(&self, connection: &Connection) -> Result<String, ReadError> {
        let request = self.request("PartialObjectMetadataList", &[("limit", "1")]);
        // After an outage all watchers ask at once.
        let request = if self.is_by_watcher { request.extension(SharesConnection) } else { request };
        let mut answer = connection.open(request).await?;
        let mut framer = ListFramer::default();
        while let Some(bytes) = answer.next_promptly().await? {
            framer.push(&bytes, &mut |_| ())?;
        }
        Ok(framer.finish(&mut |_| ())?.resource_version)
    }

    pub(super) async fn watch(
        &self,
        connection: &Connection,
        version: &str,
        length: Duration,
    ) -> Result<ResponseBody, ReadError> {
        let seconds = length.as_secs().to_string();
        let parameters = [
            ("watch", "true"),
            ("allowWatchBookmarks", "true"),
            ("resourceVersion", version),
            ("timeoutSeconds", &seconds),
        ];
        connection.open(self.request("PartialObjectMetadata", &parameters).extension(SharesConnection)).await
    }
}

/// A list in progress. Its reader can wait between items.
pub struct Pager<'a> {
    query: &'a Query,
    connection: &'a Connection,
    page: Option<(ResponseBody, ListFramer)>,
    /// The request for the page after `page`.
    next_page: Option<MaybeDone<BoxFuture<'a, Result<ResponseBody, ReadError>>>>,
}

impl<'a> Pager<'a> {
    pub fn new(query: &'a Query, connection: &'a Connection) -> Self {
        let mut pager = Self { query, connection, page: None, next_page: None };
        pager.ask_for(String::new());
        pager
    }

    fn ask_for(&mut self, token: String) {
        let Self { query, connection, .. } = *self;
        self.next_page
            .get_or_insert_with(|| maybe_done(async move { query.open_page(connection, &token).await }.boxed()));
    }

    /// Gives `each` the items that the next bytes complete. Returns the list's resourceVersion once it has ended.
    pub async fn advance(&mut self, each: &mut impl FnMut(&[u8])) -> Result<Option<String>, ReadError> {
        let (mut body, mut framer) = match self.page.take() {
            Some(page) => page,
            None => (self.turn_page().await?, ListFramer::default()),
        };
        let Some(bytes) = self.while_asking(body.next_promptly()).await? else {
            let metadata = framer.finish(each)?;
            if metadata.next_page.is_empty() {
                return Ok(Some(metadata.resource_version));
            }
            self.ask_for(metadata.next_page);
            return Ok(None);
        };
        framer.push(&bytes, each)?;
        // The server can prepare the next page meanwhile. A watcher saves the memory instead.
        if let Some(token) = framer.next_page().filter(|_| !self.query.is_by_watcher) {
            self.ask_for(token.into());
        }
        self.page = Some((body, framer));
        Ok(None)
    }

    async fn turn_page(&mut self) -> Result<ResponseBody, ReadError> {
        const PAST_THE_END: ReadError = ReadError::Malformed("was read past its end");
        let mut request = self.next_page.take().ok_or(PAST_THE_END)?;
        (&mut request).await;
        Pin::new(&mut request).take_output().ok_or(PAST_THE_END)?
    }

    /// Does some work, and drives the request for the next page meanwhile.
    async fn while_asking<T>(&mut self, work: impl Future<Output = T>) -> T {
        let Some(request) = &mut self.next_page else { return work.await };
        match select(request, pin!(work)).await {
            Either::Left(((), work)) => work.await,
            Either::Right((result, _)) => result,
        }
    }
}

/// A resourceVersion as a number, so that two can be compared. Some aggregated APIs give none that can.
pub fn revision(resource_version: &str) -> Option<u64> {
    resource_version.parse().ok().filter(|&revision| revision > 0)
}
