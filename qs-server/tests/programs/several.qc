// Adds `guest.dat`, and calls to and fro.
#include "common.qh"

float(string file) addprogs = #202;
float(float program, string name) externvalue = #203;
float(float program, string name, float x) externcall = #201;
float(float seconds) fork = #210;
void(float seconds) sleep = #212;

.float only_main, in_both;
float counter;

void() init = { counter = 3; addprogs("guest.dat"); };
void() initents = { print("main initents\n"); };
void() worldspawn = {};

void() CSEv_visit = {
	self.in_both = 4;
	other = spawn();
	other.think = main;
	print(sprintf("returned %g\n", externcall(1, "visit", 5)));
	print(sprintf("self %g, in_both %g\n", num_for_edict(self), self.in_both));
	self.think();
};

void() CSEv_forks = {
	local float n;
	for (n = 0; n < 3; n++)
		if (fork(0)) {
			print(sprintf("child %g\n", n));
			sleep(0);
			print(sprintf("again %g\n", n));
			return;
		}
};
