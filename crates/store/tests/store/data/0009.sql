-- An upload that the gate waits for.
update comparisons set required_uploads = '[["default", "1h"]]' where id = 3;
