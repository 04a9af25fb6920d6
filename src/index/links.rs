//! A many-to-many map that costs nothing per key, since most keys have one value.

use std::collections::BTreeSet;

pub struct Links<K, V>(BTreeSet<(K, Option<V>)>);

impl<K, V> Default for Links<K, V> {
    fn default() -> Self {
        Self(BTreeSet::new())
    }
}

impl<K: Ord + Clone, V: Ord> Links<K, V> {
    /// Adds or removes one link. Returns whether that changed anything.
    pub fn set(&mut self, key: K, value: V, linked: bool) -> bool {
        let link = (key, Some(value));
        if linked { self.0.insert(link) } else { self.0.remove(&link) }
    }

    /// The key's values, in order.
    pub fn get(&self, key: &K) -> impl Iterator<Item = &V> + use<'_, K, V> {
        let key = key.clone();
        let from = self.0.range((key.clone(), None)..);
        from.take_while(move |(known, _)| *known == key).filter_map(|(_, value)| value.as_ref())
    }

    /// Each key once for every value that it has.
    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.0.iter().map(|(key, _)| key)
    }
}
