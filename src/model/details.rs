//! What only one tool understands, in a form that the index can keep and compare.

use std::{any::Any, fmt::Debug, sync::Arc};

trait Detail: Any + Debug + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<T: Any + Debug + Send + Sync + PartialEq> Detail for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

/// A value of one tool's own type, or nothing. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Details(Option<Arc<dyn Detail>>);

impl Details {
    pub fn of<T: Any + Debug + Send + Sync + PartialEq>(value: T) -> Self {
        Self(Some(Arc::new(value)))
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        (self.0.as_deref()? as &dyn Any).downcast_ref()
    }
}

impl PartialEq for Details {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Some(own), Some(other)) => Arc::ptr_eq(own, other) || own.equals(&**other as &dyn Any),
            (own, other) => own.is_none() && other.is_none(),
        }
    }
}
