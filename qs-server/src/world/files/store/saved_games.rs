//! Where saved games are kept: in the data folder, or in memory if there is none.

use std::io;
use std::path::PathBuf;

use bstr::BString;
use quakec_vm::Error;

use super::Store;
use crate::world::files::folder::{at, target};

/// Of those in memory.
const MAX_SAVED_GAMES: usize = 1024;
/// Of one in the folder, and of all that are in memory.
const MAX_SAVED_BYTES: usize = 1 << 30;

fn past<T>(what: &'static str, limit: usize) -> io::Result<T> {
    Err(io::Error::other(Error::limit(what, limit).to_string()))
}

impl Store {
    pub(crate) fn saved_game(&self, name: &BString) -> io::Result<Option<Vec<u8>>> {
        // The data folder may have been a game's own folder, or be so for `serve`.
        let in_game = || self.disk.game.read_if_present(name).map_err(io::Error::other);
        self.own_saved_game(name)?.map_or_else(in_game, |bytes| Ok(Some(bytes)))
    }

    fn own_saved_game(&self, name: &BString) -> io::Result<Option<Vec<u8>>> {
        let Some(folder) = &self.disk.folder else {
            return Ok(self.saved_games.get(name).cloned());
        };
        let path = folder.path(name)?;
        let read = |target: PathBuf| match target.metadata()?.len() > MAX_SAVED_BYTES as u64 {
            true => past("bytes of saved games", MAX_SAVED_BYTES),
            false => std::fs::read(target),
        };
        target(&path).and_then(|target| target.map(read).transpose()).map_err(at(&path))
    }

    pub(crate) fn put_saved_game(&mut self, name: BString, bytes: Vec<u8>) -> io::Result<()> {
        let others = || self.saved_games.iter().filter(|(other, _)| **other != name);
        if others().count() >= MAX_SAVED_GAMES {
            return past("saved games", MAX_SAVED_GAMES);
        } else if others().map(|(_, it)| it.len()).sum::<usize>() + bytes.len() > MAX_SAVED_BYTES {
            return past("bytes of saved games", MAX_SAVED_BYTES);
        }
        match &self.disk.folder {
            Some(folder) => folder.write(&name, &bytes)?,
            None => _ = self.saved_games.insert(name, bytes),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_a_save_can_only_replace_another() {
        let mut store = Store::default();
        let name = |number| BString::from(format!("saves/{number}.qsav"));
        store.saved_games.extend((0..MAX_SAVED_GAMES).map(|number| (name(number), vec![1])));
        let refusal = store.put_saved_game(name(MAX_SAVED_GAMES), vec![2]).unwrap_err();
        assert_eq!(refusal.to_string(), "too many saved games: the limit is 1024");
        store.put_saved_game(name(7), vec![2]).unwrap();
        assert_eq!(store.saved_game(&name(7)).unwrap(), Some(vec![2]));
    }
}
