//! The subtrees that a ray has yet to visit.

use std::mem::MaybeUninit;

use super::bvh::{ChildRef, WIDTH};
use super::split::MAX_DEPTH;

/// Each level of the tree leaves all but one of its children here.
const CAPACITY: usize = (MAX_DEPTH * (WIDTH - 1)).next_power_of_two();

/// A subtree, and how far along the ray it starts. The distance is in the high bits and never negative, so these sort
/// as integers, without branches: a mispredicted branch costs as much as testing a node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Visit(u64);

impl Visit {
    #[inline(always)]
    pub fn new(entry_m: f32, child_ref: ChildRef) -> Self {
        Self(u64::from(entry_m.to_bits()) << 32 | u64::from(child_ref.0))
    }

    #[inline(always)]
    pub fn entry_m(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    #[inline(always)]
    pub fn child_ref(self) -> ChildRef {
        ChildRef(self.0 as u32)
    }
}

/// Storage for a [`Stack`]. The slots are apart from the stack's height so that the height can stay in a register, and
/// are not cleared because that would take longer than a ray in a small room.
pub(super) type Slots = [MaybeUninit<Visit>; CAPACITY];

#[inline(always)]
pub(super) fn slots() -> Slots {
    [const { MaybeUninit::uninit() }; CAPACITY]
}

/// The slots below `height` are initialised.
pub(super) struct Stack<'a> {
    slots: &'a mut Slots,
    height: usize,
}

impl<'a> Stack<'a> {
    #[inline(always)]
    pub fn new(slots: &'a mut Slots) -> Self {
        Self { slots, height: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, visit: Visit) {
        self.slots[self.height % CAPACITY].write(visit);
        self.height += 1;
    }

    /// Pushes, and keeps the nearest on top among this visit and the last `sorted_count`.
    #[inline(always)]
    pub fn push_sorted(&mut self, mut visit: Visit, sorted_count: usize) {
        for slot in self.height.saturating_sub(sorted_count)..self.height {
            // SAFETY: the slot is below `height`.
            let other = unsafe { self.slots[slot % CAPACITY].assume_init_mut() };
            let nearer = visit.min(*other);
            *other = visit.max(*other);
            visit = nearer;
        }
        self.push(visit);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Visit> {
        self.height = self.height.checked_sub(1)?;
        // SAFETY: the slot was below `height`.
        Some(unsafe { self.slots[self.height % CAPACITY].assume_init() })
    }
}
