-- Runners now say what class of machine they are.
update jobs set testbed = 'A CPU, 2 cores' where runner is not null;
