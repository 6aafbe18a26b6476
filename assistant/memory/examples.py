"""Invented facts of all kinds. They are the yardstick: a fact is near a request when it is much nearer than these."""

ABOUT_ME = """\
I live in a village near Ghent
I'm a retired bus driver
My partner's name is Jonas
We have three kids under ten
I am lactose intolerant
I have had epilepsy since childhood
My dog is a beagle called Pip
I drive an electric van
I work from home as a translator
I'm 58
My surname is spelt Kowalczyk
I study architecture in Turin
Our flat is on the ninth floor
I don't own a television
I never eat pork
I'm hard of hearing
My father is in a care home
I grew up on a sheep farm
I always travel by train
My phone is an old Samsung
I'm training for a marathon in April
I love Korean cinema
We bought a cottage with a thatched roof
I'm on a student visa
My boss is called Fatima
I do all my work in Emacs
I am a Muslim and fast during Ramadan
I've been learning the drums for two years
My sister is getting married next June
I hate spicy food
Our well is our only water supply
I own a hardware shop
I'm dyslexic
My grandson lives in Auckland
I take tablets for my thyroid
Ich habe zwei Katzen
Je suis professeur à Nantes
I'm a beekeeper, when should I harvest?
My knee was replaced last year. Can I ski?
as a single dad of twins, how do i find time to read""".splitlines()
