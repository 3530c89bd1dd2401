//! The short cut for runs that collect only control flow, in which nearly every event just adds one to a count.

use crate::counting::tally::Tally;
use crate::decode::program::{ControlStep, Meaning, Program};
use crate::replay::thread::{Entered, Thread};
use crate::sets::history::Origin;

/// Frames that are entered and left within one call here are never built. Deeper ones are left to the general code.
const MOST_LIGHT_FRAMES: usize = 64;

/// Counts events up to the first that needs more. Returns how many it took.
#[inline(never)]
pub fn count_control_events(program: &Program, thread: &mut Thread, tally: &mut Tally, words: &[u32]) -> usize {
    let Some(frame) = thread.frames.last() else { return 0 };
    // Each is a method, and whether it is in `super(...)`. `callers[0]` stands for the thread's top frame.
    let mut callers = [(0, false); MOST_LIGHT_FRAMES];
    let (mut current, mut depth, mut taken) = ((frame.method, frame.is_delegating), 0, 0);
    for &word in words {
        let event = program.known_event(word);
        if event.control_step == ControlStep::Enter && depth < MOST_LIGHT_FRAMES {
            tally.enter(event.method, 0, Some((current.0, Origin::default())));
            callers[depth] = std::mem::replace(&mut current, (event.method, false));
            depth += 1;
        } else {
            let returns = event.control_step == ControlStep::Return;
            let is_simple =
                event.control_step != ControlStep::NeedsReplay && event.method == current.0 && !(returns && depth == 0);
            match event.meaning {
                Meaning::Path(path) if is_simple => match tally.paths.get_mut(path as usize) {
                    Some(state) if state.runs > 0 => state.runs += 1,
                    _ => break,
                },
                Meaning::Return if is_simple => {}
                _ => break,
            }
            depth -= usize::from(returns);
            current = if returns { callers[depth] } else { (current.0, event.control_step == ControlStep::Delegate) };
        }
        taken += 1;
    }
    for (position, &(method, is_delegating)) in callers[..depth].iter().chain([&current]).enumerate() {
        if position > 0 {
            thread.push(method, &program.methods[method as usize], 0, Entered::Otherwise);
        }
        thread.frames.last_mut().expect("there was a frame").is_delegating = is_delegating;
    }
    taken
}
