//! The info keys that the engine sets, answers or acts on. Any other key only holds its text.

use super::Row;

dispatched! {
    /// `infokey` gives what the engine knows, whatever is stored under them.
    AnsweredKey {
        Challenge = "challenge";
        Credential = "guid" | "trustlevel";
        Crippled = "*iscrippled";
        Cuffed = "*iscuffed";
        Deaf = "*isdeaf";
        Lagged = "*islagged";
        Muted = "*ismuted";
        Vip = "*VIP";
        CsqcActive = "csqcactive" | "*csqcactive";
        Download = "download";
        Ip = "ip" | "realip";
        ModelName = "modelname";
        Ping = "ping" | "svping";
        Protocol = "protocol";
        UserId = "*userid";
    }
}

pub(super) const ROWS: &[Row] = rows! {
    Implemented "map mapname *bspversion *cheats *gamedir *gamespeed *startspot needpass serverdemo": "The engine puts them in the serverinfo.";
    Implemented "*csprogs *csprogsname *csprogssize": "Likewise, if the game has CSQC.";
    Implemented "*version *z_ext": "Likewise, under `serve`.";
    Implemented "name team model skin topcolor bottomcolor msg aim noaim lang sp w_switch b_switch": "The engine acts on them in a player's userinfo.";
    Implemented "password spectator *spectator rate drate": "They decide how a client is let in, and how fast it is sent to.";

    Unsupported "login *cert_dn *cert_sha1 *cert_sha2_256 *cert_sha2_512": "qs has no accounts or certificates";
    Unsupported "rsnd": "only `sv_reliable_sound` makes sounds reliable";
};
