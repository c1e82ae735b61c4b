# Written by `cpod calibrate`. Editing a value would void the promise, so none loads.
format: cpod-margins
version: 1
promise: A detected car, drawn at random from a new recording, lies inside its safety box with probability
  at least 90%.
not_covered:
- 'Other data than the calibration''s: new frames must come from the same distribution, and the calibration
  frames must not have trained, tuned or quantized the detector.'
- Objects that the detector misses, and boxes that match no object at IoU 0.5.
- Any part of the data taken alone, such as one size, night, rain or one place.
- 'The share of all objects pooled: each recording counts once.'
- 'This one calibration: the promise is an average over calibration sets.'
- Another resolution than the calibration's, which was not recorded.
exact: true
exactness: Exact, given that the recordings are independent of each other.
more_recordings_needed: 0
method:
  level: box
  combine: max
  two_sided: false
  unit: recording
  block_seconds: null
  confidence: null
  beta: 0.0
  loss: objects
  min_height: 0.0
  match_iou: 0.5
  seed: 0
detector:
  score_threshold: 0.5
  kind: recorded
  name: simulated
resolutions: []
frames: 100
recordings: 20
is_video: true
classes:
  car:
    truths: 200
    matched: 200
    samples: 200
    units: 20
    score: multiplicative
    band_edges: []
    rules:
    - alpha: 0.1
      promise: A detected car, drawn at random from a new recording, lies inside its safety box with probability
        at least 90%.
      score_threshold: 0.5
      quantiles:
      - [0.11123, 0.11123, 0.11123, 0.11123]
      paper_px: [14.789375, 1.353781, 19.557423, 8.790674]
adaptive: null
drift:
  statement: A false alarm in at most about 5% of new recordings of 0.4 s, and in up to 100% of hours.
    An alarm clears after 20 calm frames.
  features:
  - count
  - score
  - size
  mean: [1.0986122886681096, 0.8000035732293163, 4.709920008102818]
  deviation: [0.01, 0.031592078318984994, 0.14693233169816772]
  window: 5
  level: 3.5270264701680554
  score_threshold: 0.5
ground: null
curves:
  car:
    coordinate:
      score: multiplicative
      points:
      - [0.05, 0.5, 0.110276, 0.035145, 0.13294, 0.071183]
      - [0.1, 0.5, 0.082037, 0.004371, 0.11123, 0.049676]
      - [0.15, 0.5, 0.07675, -0.00167, 0.104415, 0.044658]
      - [0.2, 0.5, 0.072103, -0.008117, 0.0994, 0.041195]
      - [0.3, 0.5, 0.065132, -0.01523, 0.092281, 0.03363]
      - [0.4, 0.5, 0.059315, -0.022628, 0.087239, 0.029592]
      - [0.5, 0.5, 0.051942, -0.027521, 0.081036, 0.021614]
      - [0.6, 0.5, 0.046241, -0.031496, 0.076135, 0.015313]
      - [0.7, 0.5, 0.041509, -0.036628, 0.070509, 0.007915]
      - [0.8, 0.5, 0.036802, -0.043908, 0.064128, 0.000695]
      - [0.9, 0.5, 0.024269, -0.053556, 0.056046, -0.005377]
    box:
      score: multiplicative
      points:
      - [0.05, 0.5, 0.13294, 0.13294, 0.13294, 0.13294]
      - [0.1, 0.5, 0.11123, 0.11123, 0.11123, 0.11123]
      - [0.15, 0.5, 0.104657, 0.104657, 0.104657, 0.104657]
      - [0.2, 0.5, 0.101324, 0.101324, 0.101324, 0.101324]
      - [0.3, 0.5, 0.093961, 0.093961, 0.093961, 0.093961]
      - [0.4, 0.5, 0.088728, 0.088728, 0.088728, 0.088728]
      - [0.5, 0.5, 0.083474, 0.083474, 0.083474, 0.083474]
      - [0.6, 0.5, 0.078066, 0.078066, 0.078066, 0.078066]
      - [0.7, 0.5, 0.07498, 0.07498, 0.07498, 0.07498]
      - [0.8, 0.5, 0.069736, 0.069736, 0.069736, 0.069736]
      - [0.9, 0.5, 0.061237, 0.061237, 0.061237, 0.061237]
    image:
      score: additive
      points:
      - [0.05, 0.5, 24.371934, 24.371934, 24.371934, 24.371934]
      - [0.1, 0.5, 18.824291, 18.824291, 18.824291, 18.824291]
      - [0.15, 0.5, 16.911263, 16.911263, 16.911263, 16.911263]
      - [0.2, 0.5, 16.117278, 16.117278, 16.117278, 16.117278]
      - [0.3, 0.5, 15.437591, 15.437591, 15.437591, 15.437591]
      - [0.4, 0.5, 14.205316, 14.205316, 14.205316, 14.205316]
      - [0.5, 0.5, 13.044766, 13.044766, 13.044766, 13.044766]
      - [0.6, 0.5, 11.530293, 11.530293, 11.530293, 11.530293]
      - [0.7, 0.5, 11.020983, 11.020983, 11.020983, 11.020983]
      - [0.8, 0.5, 9.632757, 9.632757, 9.632757, 9.632757]
      - [0.9, 0.5, 8.641027, 8.641027, 8.641027, 8.641027]
source:
  bags:
  - drive_0
  - drive_1
  - drive_10
  - drive_11
  - drive_12
  - drive_13
  - drive_14
  - drive_15
  - drive_16
  - drive_17
  - drive_18
  - drive_19
  - drive_2
  - drive_3
  - drive_4
  - drive_5
  - drive_6
  - drive_7
  - drive_8
  - drive_9
  skipped_bags: {}
  class_map: {}
  frame_sketch: 006de2250101130e21b502961a32490315894a5303226641b10418e1b138054ae35562054e4c98450568ab732a
    0613f7a99007c865cbee08b29fdc0908b58e2fe909c9a5539e12ee82afb413946612c11b17e66e6b1babc96496 1bf75fe49e1d14d1f5b41d244328b01edea554a41f59e0bec21fb37638232083b0b1452ec5d7527733854c0ab4
    3444c27d8d34a0e31f8334e5b18830365d550f8036ffd939a737f7d249a6389288787a3af727d3173b6b34a050 3d8b190c933d9fa0b43b3dd65f30e53eaf8921bb3f6effeee83f8a430e9a3fc543525a41f873151e45fca490f0
    4652de9cec47e90f31da4931a4d7e04a0b5c84a14c520862534c70f8c2b34d14ef58084d1d24ceec50a4a51898 50e946f57c524248402f5337b3a941577f9a4804577fe2a1d8583910dc8f5a40780acb5a85206d1a5cae51ddf5
    5de30476c15ea9d6eee3609152b6b263284d402f650f41d6266516e1116f65e97d27a467ddce21066900b3e6b5 69708623c66bbd4884c86c7d5d242870001d9f2e70879e665570d57f274270fbde42a6710ee8a558713afb8084
    7193dbd13f71dbb30e7f72c25f2ea174d320a24f763c5930c876b2e7ca5779f54bdd197a809ef3147aac89b87a 7b51c0718f7b99fba0fc7be3e41bbe7d07face9d7d7bb820988015c3e0bf818a96040f81edc7bc31820562a305
    82e858b5a985689981e98769ef98de87e0f8935f87f1a22aaa893eea93a28a71c329b28b22bc99fe8bea5e7be7 8d4d8c41ad8e53a561578ea1a31bb48ef88dd22f90d1d19074910ea2fbe391b305446d94dd598ee495d057dfd7
    9d6adc0223a0d790079ea1399a9ea3a1b79dbdb1a366d06ab5a3fb49f2f4a401e1f588a422bea52ea4758460c3 a5b91d20a9a652a2e708a6a6856e83ac70f16818afee3a788eb33629e0fab44647650db44a0c44f4b5242e77f4
    b67cc0ddedb7b71e22cab7bf7d67c7b9a34fed49bac3f02aedbbe176814dbc20e823f9bc6c3ada95bc72a4783f bcad38fbc8bd7694a513be901eb9c0beb3df2a55bf32a45a31bf3bd0fb8ebf672a7934c0253da577c0bfc6a6f9
    c24704abe1c27db49634c3e8eb9daaca0165ff90ca58c1bb27ca919b2316cc5e786e4dcddcc24675d0904733c1 d0f1af8f7ed18b89da30d251ea2a88d27dbb2a1ed2ef7cc85fd3985a8dd8d5113a368dd62d79885ad705f069ae
    d8338acb9bd868cd70e7da6644b6c2dc289af9fedc3803143adc97c02830dcba9cbe4fdebbfc48a2e0a8f8be97 e1173fe52be11b577120e397963b27e404ad3f52e6251f9765e632111138e7ccbe50d5e8ae37b0b7e99b4a9ff8
    ed5080244cef5317bf89f18b4c004ef24d49883df2d360f972f2e3b05a01f3669f7873f390021961f8d24a7dcb f9325493eefcba7b955c
checksum: sha256:7a4e0dcf2c96959749406e10175cc05aee346df5ce21ac6573c702603b683417
