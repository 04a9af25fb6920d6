//! A vector in pages. A plain one that grows or shrinks holds two copies of itself for a moment, and for a large kind
//! that moment would be the peak of the controller's memory.

use std::ops::{Index, IndexMut};

const PAGE: usize = 256;

/// Every page but the last is full, and none is empty.
pub struct Paged<T>(Vec<Vec<T>>);

impl<T> Default for Paged<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Paged<T> {
    pub fn len(&self) -> usize {
        self.0.last().map_or(0, |last| (self.0.len() - 1) * PAGE + last.len())
    }

    pub fn get(&self, position: usize) -> Option<&T> {
        self.0.get(position / PAGE)?.get(position % PAGE)
    }

    pub fn push(&mut self, item: T) {
        match self.0.last_mut() {
            Some(last) if last.len() < PAGE => last.push(item),
            Some(_) => self.0.push_mut(Vec::with_capacity(PAGE)).push(item),
            // Most kinds have few objects, so the first page starts small.
            None => self.0.push(vec![item]),
        }
    }

    /// Puts the last item in the place of the one that is removed.
    pub fn swap_remove(&mut self, position: usize) {
        let last = self.0.last_mut().and_then(Vec::pop);
        self.0.pop_if(|page| page.is_empty());
        if let Some(last) = last
            && position < self.len()
        {
            self[position] = last;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().flatten()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().flatten()
    }
}

impl<T> Index<usize> for Paged<T> {
    type Output = T;

    fn index(&self, position: usize) -> &T {
        &self.0[position / PAGE][position % PAGE]
    }
}

impl<T> IndexMut<usize> for Paged<T> {
    fn index_mut(&mut self, position: usize) -> &mut T {
        &mut self.0[position / PAGE][position % PAGE]
    }
}

#[cfg(test)]
mod tests {
    use super::{PAGE, Paged};

    #[test]
    fn it_holds_what_a_vector_would_as_pages_come_and_go() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut paged = Paged::default();
        let mut plain = Vec::new();
        for length in [3 * PAGE + 1, PAGE - 1, 2 * PAGE, 0, 1] {
            while plain.len() != length {
                if plain.len() < length {
                    let item = random.u32(..);
                    paged.push(item);
                    plain.push(item);
                } else {
                    let position = random.usize(..plain.len());
                    paged.swap_remove(position);
                    plain.swap_remove(position);
                }
                assert!(paged.iter().eq(&plain));
                assert!((0..=plain.len()).all(|position| paged.get(position) == plain.get(position)));
                assert_eq!(paged.len(), plain.len());
            }
        }
    }
}
