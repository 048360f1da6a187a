-- Recording the ratios of the jobs so far again changes none.
select record_ratios(id) from jobs;
