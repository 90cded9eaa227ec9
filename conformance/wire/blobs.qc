// With _pext_infoblobs long and binary info keys go both ways.
// converges: yes
// needs: a client with FTE's info blobs
// cfg: set _pext_infoblobs 1
// client: set _pext_infoblobs 1
#define BEFORE_STEP before
#include "wire.qh"

string long_text()
{
	string text = "a;\"b\\";
	for (float i = 0; i < 9; i++)
		text = strcat(text, text);
	return text;
}
#ifndef CSQC

int infokey_blob(entity owner, string key) = #0;
void setup() {}

string step(float n)
{
	switch (n) {
	case 1: return "the client sets a key";
	case 2: return sprintf("the server has %i bytes", infokey_blob(player, "spray"));
	case 3: forceinfokey(player, "badge", long_text()); return "the server sets one";
	case 4: return "later";
	}
	return "end";
}

#else

void setlocaluserinfo(float seat, string key, string value) = #0;
int getplayerkeyblob(float slot, string key) = #0;
void before(float n) { if (n == 1) setlocaluserinfo(0, "spray", long_text()); }

void report(float n)
{
	if (n == 4)
		say(sprintf("the client has %i bytes", getplayerkeyblob(player_localnum, "badge")));
}

#endif
