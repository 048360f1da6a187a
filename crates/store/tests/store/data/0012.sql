insert into profiles (comparison_id, job_id, suite, benchmark, note)
select 1, job_id, verdict ->> 'suite', verdict ->> 'name', 'it was skipped on head this time' from verdicts where job_id = 1;
