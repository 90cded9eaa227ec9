//! Plays a small game on a thread, in real time, and prints what its player is sent.

mod game;

use std::time::Duration;
use std::{io, thread};

use qs_runner::{Command, Input, Message, Options, PlayerId, RunnerThread};

const PLAYER: PlayerId = PlayerId::new(1).unwrap();
const MSEC: u32 = 20;

fn main() -> io::Result<()> {
    let runner = RunnerThread::spawn(game::Game, Options::new("cliffs"))?;
    let mut sequence = 0;
    for message in runner.subscribe(PLAYER).iter() {
        match message {
            Message::ServerData(data) => {
                println!("level {} is {}", data.level, data.map);
                runner.send(Input::Begin { player: PLAYER, level: data.level, csqc: true });
            }
            Message::Snapshot(snapshot) => {
                for packet in &snapshot.packets {
                    println!("  {:.3}: #{} {:?}", snapshot.time, packet.sequence, packet.entities);
                }
                // Each command earns the next packet.
                thread::sleep(Duration::from_millis(MSEC.into()));
                sequence += 1;
                runner.send(Input::Command(PLAYER, Command::new(sequence, MSEC)));
            }
            Message::Changing(map) => println!("changing to {map}"),
            end => {
                println!("{end:?}");
                break;
            }
        }
    }
    Ok(())
}
