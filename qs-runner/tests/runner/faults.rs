//! A runner's thread among users that stall, flood, vanish or panic.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};
use std::thread;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use parking_lot::Mutex;
use qs_runner::{
    Command, Input, LevelId, Message, Options, PlayerId, RecvError, RunnerThread, Subscription,
};

use crate::game::{Game, Host};
use crate::scene::{ONE, TWO, describe};
use crate::thread::{PATIENCE, command, hooked, playing};

const PANICKED: &str = "SV_Error: the game panicked\n";

fn join(runner: &RunnerThread<Game>, player: PlayerId) -> Subscription {
    let messages = runner.subscribe(player);
    runner.send(Input::Begin { player, level: LevelId::new(1), csqc: true });
    messages
}

fn sequences(messages: &Subscription) -> Vec<u32> {
    let packets = messages.try_iter().flat_map(|message| match message {
        Message::Snapshot(snapshot) => snapshot.packets,
        _ => Vec::new(),
    });
    packets.map(|packet| packet.sequence).collect()
}

/// A runner that is stuck in its console until the sender is dropped, and then does `after`.
fn stuck(after: fn()) -> (RunnerThread<Game>, Subscription, Sender<()>) {
    let ((entered, inside), (release, released)) = (bounded(0), bounded::<()>(0));
    let (runner, messages) = playing(hooked("console `stick`", move |_| {
        entered.send(()).unwrap();
        released.recv().ok();
        after();
    }));
    runner.send(Input::Console("stick".into()));
    inside.recv_timeout(PATIENCE).unwrap();
    (runner, messages, release)
}

/// A channel that closes as the runner's thread ends.
fn life_of(runner: &RunnerThread<Game>) -> Receiver<()> {
    thread_local!(static LIFE: Mutex<Option<Sender<()>>> = const { Mutex::new(None) });
    let (life, alive) = bounded(0);
    runner.with(move |_| LIFE.with(|it| *it.lock() = Some(life)));
    alive
}

#[test]
fn a_subscriber_that_reads_nothing_is_cut_off_with_no_gap_and_everybody_plays_on() {
    let (runner, stalled) = playing(Host::default());
    let (reader, mut read) = (join(&runner, TWO), Vec::new());
    for sequence in 0..1100 {
        runner.send(Input::Command(TWO, Command::new(sequence, 10)));
        command(&runner, sequence);
        read.extend(sequences(&reader));
    }
    assert!(read.into_iter().eq(0..1100));
    // The level's own two messages came first.
    assert!(sequences(&stalled).into_iter().eq(0..1022));
    assert_eq!(stalled.try_recv(), Err(RecvError::Lagged));
    assert_eq!(runner.with(|runner| runner.is_in_game(ONE)), Some(true));

    let again = runner.subscribe(ONE);
    assert_eq!(describe(&again.recv_timeout(PATIENCE).unwrap()), "serverdata 1 rooms");
}

#[test]
fn a_subscriber_is_cut_off_by_the_bytes_that_it_leaves_unread_and_not_by_those_it_reads() {
    let long_message = || hooked("command", |room| room.outbox.reliable(ONE, &[1; 1 << 18]));
    let long_info = || {
        hooked("command", |room| {
            room.host
                .info
                .insert("motd", "x".repeat((1 << 18) + room.last_command.sequence as usize));
        })
    };
    for host in [long_message(), long_info()] {
        let (runner, messages) = playing(host);
        for sequence in 0..100 {
            command(&runner, sequence);
            assert_eq!(sequences(&messages), [sequence]);
        }
        (0..100).for_each(|sequence| command(&runner, sequence));
        assert_eq!(sequences(&messages).len(), 64);
        assert_eq!(messages.try_recv(), Err(RecvError::Lagged));
    }
}

#[test]
fn a_dropped_subscriber_holds_nobody_up() {
    let (runner, dropped) = playing(Host::default());
    drop(dropped);
    let reader = join(&runner, TWO);
    (0..1100).for_each(|sequence| command(&runner, sequence));
    runner.send(Input::Command(TWO, Command::new(7, 10)));
    assert_eq!(runner.with(|runner| runner.is_in_game(ONE)), Some(true));
    assert_eq!(sequences(&reader), [7]);
    assert_eq!(reader.try_recv(), Err(RecvError::Empty));
}

#[test]
fn only_1024_inputs_wait_and_none_of_them_is_lost() {
    let (runner, _messages, release) = stuck(|| ());
    let input = |sequence| Input::Command(ONE, Command::new(sequence, 0));
    let refused = (0..2000).find_map(|sequence| runner.try_send(input(sequence)).err());
    assert_eq!(refused, Some(input(1024)));
    drop(release);
    (1024..3000).for_each(|sequence| runner.send(input(sequence)));
    let (mut game, _) = runner.finish();
    // The first is the empty command of coming in.
    assert_eq!(game.host().log.iter().filter(|it| it.starts_with("command")).count(), 3001);
}

#[test]
fn a_flood_of_inputs_does_not_hold_off_the_end_of_the_frame() {
    let (runner, _messages) = playing(hooked("command", |room| {
        room.memory += 1;
        room.score = room.score.max(room.memory);
        room.host.log.clear();
        if room.host.console.is_empty() {
            room.host.console.push_back("frame is over".into());
        }
    }));
    runner.with(|runner| {
        let hooks = &mut runner.level_mut().unwrap().host.hooks;
        hooks.push(("console", Box::new(|room| room.memory = 0)));
    });
    let flood = || (0..5000).for_each(|_| runner.send(Input::Command(ONE, Command::default())));
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(flood)));
    let most_in_a_frame = runner.with(|runner| runner.level().unwrap().score).unwrap();
    assert!((1..=1025).contains(&most_in_a_frame), "{most_in_a_frame}");
}

#[test]
fn dropping_the_handle_ends_the_thread_even_with_a_stalled_subscriber_or_no_level() {
    for held in [false, true] {
        let options = Options::new("rooms").held(held);
        let runner = RunnerThread::spawn(Game::new(Host::default()), options).unwrap();
        let (messages, alive) = (join(&runner, ONE), life_of(&runner));
        (0..1021).for_each(|sequence| command(&runner, sequence));
        drop(runner);
        assert!(alive.try_recv().unwrap_err().is_disconnected());
        assert_eq!(messages.try_iter().last(), Some(Message::Quit));
        assert_eq!(messages.try_recv(), Err(RecvError::Closed));
    }
}

#[test]
fn a_game_that_drops_the_last_handle_of_its_own_thread_quits() {
    let slot = Arc::new(Mutex::new(None::<RunnerThread<Game>>));
    let own = Arc::clone(&slot);
    let (runner, messages) = playing(hooked("console", move |_| drop(own.lock().take())));
    let alive = life_of(&runner);
    slot.lock().insert(runner).send(Input::Console("drop".into()));
    assert_eq!(alive.recv_timeout(PATIENCE), Err(RecvTimeoutError::Disconnected));
    assert_eq!(messages.try_iter().last(), Some(Message::Quit));
}

#[test]
fn waiting_for_the_runner_on_its_own_thread_panics_instead_of_hanging() {
    let (runner, _messages) = playing(Host::default());
    let runner = Arc::new(runner);
    let own: Weak<_> = Arc::downgrade(&runner);
    assert_eq!(runner.with(move |_| own.upgrade().unwrap().with(|_| ())), None);
}

#[test]
fn a_panic_of_the_game_is_told_to_all_who_wait_and_comes_out_of_finish() {
    let (runner, early, release) = stuck(|| panic!("the game's own bug"));
    let queued = runner.subscribe(TWO);
    drop(release);
    assert_eq!(runner.with(|_| ()), None);
    (0..2000).for_each(|_| runner.send(Input::Load));
    for messages in [early, queued, runner.subscribe(ONE)] {
        let last = std::iter::from_fn(|| messages.recv_timeout(PATIENCE).ok()).last();
        assert_eq!(last, Some(Message::Ended(PANICKED.into())));
        assert_eq!(messages.try_recv(), Err(RecvError::Closed));
    }
    assert_eq!(runner.take(ONE).ended, Some(PANICKED.into()));
    let cause = catch_unwind(AssertUnwindSafe(|| drop(runner.finish()))).unwrap_err();
    assert_eq!(cause.downcast_ref(), Some(&"the game's own bug"));
}

#[test]
fn dropping_the_handle_after_a_panic_ends_the_thread() {
    let (runner, _messages) = playing(Host::default());
    let alive = life_of(&runner);
    assert_eq!(runner.with(|_| panic!("a visitor's bug")), None::<()>);
    drop(runner);
    assert!(alive.try_recv().unwrap_err().is_disconnected());
}
