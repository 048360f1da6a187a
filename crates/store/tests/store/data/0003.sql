-- Steady times, and a calibration.
update samples set steady_values = '{48}', steady_pairs = '{0}';
insert into calibrations values ('lab', now(), 'CPU, 2 cores', '2%');
