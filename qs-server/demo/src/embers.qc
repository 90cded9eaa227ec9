// Embers, which players gather, and the hearths that kindle them again.

#define EMBER_SOUND "demo/ember.wav"
#define EMBER_REACH 48
#define KINDLE_SECONDS 1.5

entity all_hearths;
.entity other_hearth, ember;

void() hearth_kindle =
{
	self.ember = spawn();
	self.ember.classname = "ember";
	show(self.ember, KIND_EMBER, self.origin);
};

void() demo_hearth =
{
	self.other_hearth = all_hearths;
	all_hearths = self;
	self.think = hearth_kindle;
	self.nextthink = time;
};

void(entity hearth) take_ember =
{
	remove(hearth.ember);
	hearth.ember = world;
	hearth.nextthink = time + KINDLE_SECONDS;

	self.embers += 1;
	resend(self, SEND_EMBERS);
	sound(self, CHAN_ITEM, EMBER_SOUND, 1, ATTN_NORM);
	sprint(self, "You carry ", ftos(self.embers), " of the embers.\n");
	if (self.embers == EMBERS_TO_SEE_GHOST)
		centerprint(self, "By their light you can see the ghost.");
};

// Self is a player.
void() gather_embers =
{
	local entity hearth;

	for (hearth = all_hearths; hearth; hearth = hearth.other_hearth)
	{
		if (hearth.ember)
			if (vlen(hearth.origin - self.origin) < EMBER_REACH)
				take_ember(hearth);
	}
};
