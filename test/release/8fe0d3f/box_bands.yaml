# Written by `cpod calibrate`. Editing a value would void the promise, so none loads.
format: cpod-margins
version: 1
promise: With 90% confidence in this calibration, a detected car, drawn at random from a new frame, lies
  inside its safety box with probability at least 90%.
not_covered:
- 'Other data than the calibration''s: new frames must come from the same distribution, and the calibration
  frames must not have trained, tuned or quantized the detector.'
- Objects that the detector misses, and boxes that match no object at IoU 0.5.
- Any part of the data taken alone, such as night, rain or one place.
- 'The share of all objects pooled: each frame counts once.'
- Another resolution than the calibration's, which was not recorded.
exact: true
exactness: Exact, given that the frames are independent of each other.
more_recordings_needed: 0
method:
  level: box
  combine: max
  two_sided: false
  unit: frame
  block_seconds: null
  confidence: 0.9
  beta: 0.0
  loss: objects
  min_height: 0.0
  match_iou: 0.5
  seed: 0
detector:
  score_threshold: 0.05
  kind: recorded
  name: simulated
resolutions: []
frames: 150
recordings: 1
is_video: false
classes:
  car:
    truths: 300
    matched: 290
    samples: 290
    units: 150
    score: multiplicative
    band_edges: [120.0]
    rules:
    - alpha: 0.1
      promise: With 90% confidence in this calibration, a detected car, drawn at random from a new frame,
        lies inside its safety box with probability at least 90%.
      score_threshold: 0.05
      quantiles:
      - [0.117061, 0.117061, 0.117061, 0.117061]
      - [0.115844, 0.115844, 0.115844, 0.115844]
      paper_px: [13.876528, 1.548753, 19.562187, 8.968471]
adaptive: null
drift:
  statement: A false alarm in at most about 5% of new scenes. An alarm clears after 20 calm frames.
  features:
  - count
  - score
  - size
  mean: [1.0715812814608987, 0.534509246745065, 4.687363700026475]
  deviation: [0.1011407677888007, 0.18934869152969838, 0.3130765632617796]
  window: 20
  level: 3.944053188733069
  score_threshold: 0.05
ground: null
curves:
  car:
    coordinate:
      score: multiplicative
      points:
      - [0.05, 0.05, 0.084898, 0.016564, 0.123855, 0.067332]
      - [0.1, 0.05, 0.080385, 0.009534, 0.118419, 0.054624]
      - [0.15, 0.05, 0.075759, 0.003236, 0.110612, 0.049162]
      - [0.2, 0.05, 0.070075, -0.005096, 0.10634, 0.04466]
      - [0.3, 0.05, 0.063003, -0.013849, 0.099058, 0.038106]
      - [0.4, 0.05, 0.056398, -0.019761, 0.091692, 0.033242]
      - [0.5, 0.05, 0.052246, -0.025937, 0.085634, 0.026355]
      - [0.6, 0.05, 0.047919, -0.031417, 0.07842, 0.022043]
      - [0.7, 0.05, 0.04252, -0.036335, 0.073824, 0.015624]
      - [0.8, 0.05, 0.036923, -0.042027, 0.067569, 0.007494]
      - [0.9, 0.05, 0.02871, -0.050356, 0.0588, -0.000235]
    box:
      score: multiplicative
      points:
      - [0.02, 0.05, 0.134839, 0.134839, 0.134839, 0.134839]
      - [0.05, 0.05, 0.123272, 0.123272, 0.123272, 0.123272]
      - [0.1, 0.05, 0.115155, 0.115155, 0.115155, 0.115155]
      - [0.15, 0.05, 0.108796, 0.108796, 0.108796, 0.108796]
      - [0.2, 0.05, 0.1051, 0.1051, 0.1051, 0.1051]
      - [0.3, 0.05, 0.096039, 0.096039, 0.096039, 0.096039]
      - [0.4, 0.05, 0.090546, 0.090546, 0.090546, 0.090546]
      - [0.5, 0.05, 0.085402, 0.085402, 0.085402, 0.085402]
      - [0.6, 0.05, 0.079206, 0.079206, 0.079206, 0.079206]
      - [0.7, 0.05, 0.074737, 0.074737, 0.074737, 0.074737]
      - [0.8, 0.05, 0.069182, 0.069182, 0.069182, 0.069182]
      - [0.9, 0.05, 0.059494, 0.059494, 0.059494, 0.059494]
    image:
      score: additive
      points:
      - [0.02, 0.05, 1233.798198, 1233.798198, 1233.798198, 1233.798198]
      - [0.05, 0.05, 1123.105193, 1123.105193, 1123.105193, 1123.105193]
      - [0.1, 0.05, 768.048127, 768.048127, 768.048127, 768.048127]
      - [0.15, 0.05, 19.573978, 19.573978, 19.573978, 19.573978]
      - [0.2, 0.05, 17.70871, 17.70871, 17.70871, 17.70871]
      - [0.3, 0.05, 16.492984, 16.492984, 16.492984, 16.492984]
      - [0.4, 0.05, 15.20727, 15.20727, 15.20727, 15.20727]
      - [0.5, 0.05, 14.176864, 14.176864, 14.176864, 14.176864]
      - [0.6, 0.05, 12.519177, 12.519177, 12.519177, 12.519177]
      - [0.7, 0.05, 10.987834, 10.987834, 10.987834, 10.987834]
      - [0.8, 0.05, 10.293388, 10.293388, 10.293388, 10.293388]
      - [0.9, 0.05, 8.400819, 8.400819, 8.400819, 8.400819]
source:
  bags:
  - stills
  skipped_bags: {}
  class_map: {}
  frame_sketch: 0042ca400700959f27fd0174fed17501a5560ff5034c45d3fa03f8840ee804b9346335057355838406cbb16a12
    06f2e8eab1070130f8b40a9a4a7c350b2b8bfa5f0b6fae92e70d21ed84650e842f4dc91027b556a611d19edde1 1348b310bd13f9bd0819141db5bb4315819cae4a15946cd1d315df84c19e15eb5732e81796a3dafc1814f63c2d
    1a917f6df01d03e09a6c1e70ac6eea1ec612f9871f2e8da84a1f3021e3292035edba502043723fd221d0e6bec8 21ea7fc48022d33edeb3234e20a24b23d65a1420257d2eb3e326c731ac88285da4a88e28937cd8e7289935160b
    291b51f1472b1411966d2b16e04bf22b5307609e2c09a7e45a2d0f830d722fb0f98b723005777a1930c1c462dd 323a9f84a432e98296e033cfc966ca340768cb1634b46f91e036ff91ce94371109dda5371e2a92ff37520686dd
    3a587b312b3ae463b91d3b329c10663d4f5a372d3d792630633e1c7ffe353e48d28fb03eb6b0615e3f77b0ef29 3fcc0586184264d5342443045cd36e439b65da9843ce0141c943f02c51454456e7617244b177494b459f5d14b9
    46103a59d74632b481af47d0a98b284899fb910c489d8df78e491396c3a4499fe5920849b8b887754b0bee01c9 4b28c582e54c9c79ba3a4f7348cf964f84175c5e4fee14737c50145ab6d6516ab119ee517b53ef2251c5e6d35c
    51f58aea3c527df595725340ce3b76539dcf253053df9ae6e053fd7f4d9a547d87c05855b7a7db5357827c78f2 5891714f8b58a518e58f5b4065a1465b550cedb45bfc63e4725c087796135f9bac87865fa569e999602037ab77
    614037180563e8e033bf644c6e31f3657c640df165b8aa52aa65c830c02067ae51b0a168f7d64cf869e1bbc687 6a67389a986aac458a906c6aefe4466cda60ca886cebbe05ed6e8178b3336e97c0b5f070e5443f8a70e94e933a
    712934a6757192acfc717213e65f8672b1e3eb0c72bf0d4a8a72e46b2ed5739ee26181747e766172751576682c 7580dc9c05777a0ecfd378a6b61b4c7948bb20327c9b99b5a27d792012c77d7b89d54a7e5e253fa87e9b92524b
    7f68b164197fd64e56e3810a605d2581f73e284b82577ad2ed833e78a3c283e6a439d0840f4c1967847c46a48a 85a3ed9dc88630c5462b8725b22a9a87d79762c889d87395e18c5586e3af8cbf0b67c38cd7e259c28f634dbb2e
    904858a5259139b4543a92814d255394fbd68fa1950bb41c5e9571a31fc095eee6fb0896a5fd08b99769c47d65 980aa09c5d9a49a1fe169b0c5882b19b596d30a09bddab5cad9c10d00c069c2f2f88a69c877b40029e82126503
    9f902642e89fa7b5294b9fe4101371a05c0464eda16e6e504fa203c276a8a3ad25a97fa44315d69ca4f9bbb450 a544223e9aa5fc51c9f0a7ad814e0da808133f6eaa26371e0cab77f27c47abbfd68996abe07ccd2dabe57a8378
    ac270baa03ac482f0b3eada105ad1bada9082912adf2ea988eae036626eaaf262c9b90af3e0108c3af6a77f509 af7b939b2eb28c2aa678b3c45bded8b43b1d60e5b6865418fdb6eaece36cb7131d14b7b75a096e01b7ecaae072
    b82ea1438db8c0889f11b92c3b7858b945462bd4bb400f3d52bb7558ab77bc6caa129ebc9ec15c9dbca301b3a4 bcba84db56bd0b296f0bbd2ef966d1bda76cda4ebe7885d7f1bf652ab4ccbf8484d28dbfca2febf8c03b6c86a5
    c08f121d96c0f1090b16c215773f35c4d935a4d7c4de090c00c594159aaac6d585566dcaa9570580cae459a726 cb98832ebfcba1eac202cbff7683a4cc4d7d8014d02807eab9d11f4caa25d15bf17d23d21ffa2f25d44e901319
    d4e5987979d50888a9c2d5a465b8a2d7443634e7d7800364bfd8b6558ad4d9e3c6d13cdb43bdc285db7bc156d9 dca513f15bddbb6014e9dee2656404e020f9367fe399b8e976e5523aa7e0e5d2f89c0de906bf6d53ea833eb80e
    eb367fe90bee43909e73ee8559b9e7ef53be1855f16a925daaf49bbd021bf641fe34eaf66717a7baf71978fa59 f7c423f3e1f813597f45f873b3616ef9d75776e0fa48a78512fb2b4b478efba8ceb94cfc5959c1bcfce72b3b72
    fd6502ba42feaa82f666ffaa937c86
checksum: sha256:de517a9e7ec33ae6dbd39654b694159dffc7b660c2bb5e47fcacf8f687c72f2c
